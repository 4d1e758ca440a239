#include "base/elements.hpp"
#include "base/fields.hpp"
#include "fft/known_jobs.hpp"
#include "fft/problem.hpp"
#include "io/formats/npy.hpp"
#include "jobs/job_files.hpp"
#include "jobs/single_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::fft {
namespace {

constexpr std::int64_t format_version = 1;

FileFields point_files() {
  FileFields fields;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    fields.push_back({points_name(axis),
                      fmt::format("Complex points z for axis {}: .npy or FILE::/path", axis + 1)});
  }
  return fields;
}

// One of several processes maps a .npy file, and so reads only the part that it uses.
Job open(const FileRunRequest& request) {
  const std::string& input = request.inputs[0];
  const auto mapped = request.processes.size() > 1 ? map_npy(input) : std::nullopt;
  if (!mapped) return opens_whole(load_arrays({"data"}, point_files()))(request);
  Job job{.inputs = {{"data", *mapped}}, .settings = request.settings, .sources = {input}};
  read_input_files(point_files(), request.file_options, job, request.log());
  return job;
}

// The modulus in decades, with the origin in the middle; of a volume, the plane through it.
std::string draw(const Job&, const Result& result) {
  Array plane = result.arrays.at("transformed");
  if (plane.shape().size() == 3) plane = slice(plane, 0);
  const auto values = to_vector<Complex>(plane);
  const std::size_t columns = plane.shape().back();
  Numbers decades(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    decades[centred_index(i / columns, i % columns, values.size() / columns, columns)] =
        values[i] == 0.0 ? NAN : std::log10(std::abs(values[i]));
  }
  const std::string title = "log10 of the modulus";
  Plot plot(plane.shape().size() == 1 ? 2 : 1);
  if (plane.shape().size() == 1) {
    const double first = -static_cast<double>(columns >> 1U) - 0.5;
    plot.add_wide_curve(title, decades, {"index", first, first + static_cast<double>(columns)});
  } else {
    plot.add_image(title, to_array(decades, plane.shape()), std::nullopt, Colours::grey);
  }
  return plot.png();
}

// A corner that the direct sums take in seconds.
Job sample(Job job, const Result&) {
  Array& data = job.inputs.at("data");
  const std::size_t side = std::array{16384, 1024, 128}.at(data.shape().size() - 1);
  Shape corner = data.shape();
  for (std::size_t& length : corner) length = std::min(length, side);
  std::vector<std::size_t> cache{0};
  for (std::size_t axis = 0; axis < corner.size(); ++axis) {
    std::vector<std::size_t> longer;
    for (const std::size_t outer : cache) {
      for (std::size_t i = 0; i < corner[axis]; ++i)
        longer.push_back(outer * data.shape()[axis] + i);
    }
    cache = longer;
  }
  data = take(data.reshaped({data.size()}), cache).reshaped(corner);
  return job;
}

}  // namespace

Definition definition() {
  std::vector<Input> inputs{{"data", Input::Role::data, "1 to 3 axes, real or complex"}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    inputs.push_back(
        {points_name(axis), Input::Role::optional_setup,
         fmt::format("The points z at which to sum x[n] z^-n along axis {}", axis + 1)});
  }
  return {
      .name = "fft",
      .summary = "The Fourier transform of an array that is spread over devices, as numpy.fft.fftn",
      .fields = option_fields().fields(),
      .inputs = inputs,
      .outputs = {{"transformed", "Of the data's shape, or with one element for each point", true}},
      .configure =
          [](const Runtime& runtime, const Settings& settings, const Data& given, PluginCache&) {
            Problem problem(settings, given.as_arrays());
            return runtime.is_gold() ? as_computation(make_gold(std::move(problem)))
                                     : make_transform(runtime, std::move(problem));
          },
      .verification = {.difference =
                           [](const Result& result, const Result& gold) {
                             return relative_difference(result.arrays.at("transformed"),
                                                        gold.arrays.at("transformed"));
                           },
                       .tolerance = 5e-6,
                       .overrides = [](const Settings&) { return Settings(); }},
      .known_jobs = known_jobs(),
      .files = shared(
          {.input_name = "DATA",
           .input_help = "The array: .npy, an image, or FILE::/path",
           .fields = fields_of(point_files()),
           .open = open,
           .make_writer = writes_whole(single_result("fft", format_version, "transformed"), draw),
           .sample = sample,
           .other_endings = {{".npy"}},
           .usual_flags = "inverse",
           .example = "cluster.npy -o spectrum.npy --png spectrum.png"}),
      .uses_processes = true,
      .takes_device_arrays = true};
}

}  // namespace beamcl::fft
