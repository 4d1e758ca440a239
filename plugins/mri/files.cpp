#include "mri/files.hpp"

#include <numbers>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/formats/cfl.hpp"
#include "jobs/job_files.hpp"
#include "jobs/single_result.hpp"
#include "jobs/stored/stored_result.hpp"
#include "mri/cartesian.hpp"
#include "mri/problem.hpp"
#include "plot/plot.hpp"

namespace beamcl::mri {
namespace {

constexpr std::int64_t format_version = 1;

FileFields side_files() {
  return {{"trajectory", "The samples' places in k-space: BART's .cfl, .npy or FILE::/path"},
          {"sensitivities", "The coils' maps, likewise; estimated if not given"},
          {"weights", "Density weights for gridding, likewise; found if not given"}};
}

// BART's first four dimensions, in C order.
Array four_dimensions(const CflFiles& files) {
  const Array stored = read_cfl(files);
  Shape shape = stored.shape();
  if (shape.size() > 4) {
    fail<DataError>(
        "{}: dimension {} has the size {}; expected only space and coils, in dimensions 0 to 3{}",
        files.header.string(), shape.size() - 1, shape[0],
        shape.size() == 5 ? "; make one set of maps, as with ecalib -m1"
                          : "; cut it with bart slice");
  }
  shape.insert(shape.begin(), 4 - shape.size(), 1);
  return stored.reshaped(shape);
}

Array real_parts(const Array& array, Shape shape) {
  Array parts(DType::float32, std::move(shape));
  std::ranges::transform(array.values<std::complex<float>>(), parts.values<float>().begin(),
                         [](auto z) { return z.real(); });
  return parts;
}

Array read_bart_input(const std::string& name, const CflFiles& files, bool is_grid) {
  const Array array = four_dimensions(files);
  const Shape& shape = array.shape();
  if (name == "sensitivities" || is_grid) return with_axes_reversed(array, 3);
  const bool is_trajectory = name == "trajectory";
  if (shape[3] != (is_trajectory ? 3 : 1) || (name != "kspace" && shape[0] != 1)) {
    fail<DataError>("{}: has the dimensions {}; expected {} as ({}, samples, spokes{})",
                    files.header.string(), shape_text({shape.rbegin(), shape.rend()}), name,
                    is_trajectory ? 3 : 1, name == "kspace" ? ", coils" : "");
  }
  if (name == "kspace") return array.reshaped({shape[0], shape[1], shape[2]});
  return real_parts(array, {shape.begin() + 1, shape.end()});
}

void require_same_samples(const Shape& kspace, const Shape& trajectory) {
  for (const auto& [axis, name] : {std::pair(1, "samples"), std::pair(0, "spokes")}) {
    if (kspace[axis + 1] != trajectory[axis])
      fail<DataError>("the k-space has {} {}, but the trajectory has {}", kspace[axis + 1], name,
                      trajectory[axis]);
  }
}

Job open(const FileRunRequest& request) {
  const std::string& input = request.inputs[0];
  Settings sources = resolve(fields_of(side_files()), request.file_options);
  sources["kspace"] = input;
  Job job{.settings = request.settings};
  for (const auto& [name, source] : sources) {
    const auto bart = value_text(source).empty() ? std::nullopt : find_cfl(value_text(source));
    if (!bart) {
      read_input_files({{name}}, sources, job, request.log());
      continue;
    }
    job.inputs[name] = read_bart_input(name, *bart, is_cartesian(request.settings));
    job.sources.insert(job.sources.end(), {bart->header, bart->values});
  }
  if (find_cfl(input) && job.inputs.contains("trajectory") &&
      job.inputs.at("trajectory").shape().size() == 3) {
    require_same_samples(job.inputs.at("kspace").shape(), job.inputs.at("trajectory").shape());
  }
  return job;
}

std::vector<std::filesystem::path> header_beside(const std::filesystem::path& output) {
  if (lower_case(output.extension()) != ".cfl") return {};
  return {std::filesystem::path(output).replace_extension(".hdr")};
}

std::string encode(const Job&, const Result& result, const Provenance& provenance) {
  const Array& image = result.arrays.at("image");
  const std::string ending = lower_case(provenance.output.extension());
  if (ending == ".hdr") {
    return cfl_header({image.shape().rbegin(), image.shape().rend()}) +
           (provenance.is_partial ? "# Note\n" + provenance.note() + "\n" : "");
  }
  if (ending == ".cfl") return cfl_values(with_axes_reversed(image, image.shape().size()));
  std::vector<Companion> maps;
  if (result.arrays.contains("sensitivities"))
    maps.push_back({"sensitivities", result.arrays.at("sensitivities")});
  return encode_single_result("mri", format_version, "image", result, provenance, maps);
}

std::string draw(const Job&, const Result& result) {
  Plot plot(2);
  plot.add_complex_image(result.arrays.at("image"));
  return plot.png();
}

// The centre of k-space, thinned out, on a small image: the exact sums then take seconds.
Job sample(Job job, const Result&) {
  constexpr std::size_t most_samples = 2000;
  if (is_cartesian(job.settings)) take_measured_samples(job.settings, job.inputs);
  const Problem problem(job.settings, job.inputs, {});
  const std::size_t axes = problem.shape.size();
  Numbers shape(problem.shape.begin(), problem.shape.end());
  for (double& size : shape) size = std::min(size, axes == 2 ? 64.0 : 16.0);
  std::vector<std::size_t> inside;
  Numbers points = problem.points;
  for (std::size_t j = 0; j < problem.samples(); ++j) {
    double farthest = 0;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      points[j * axes + axis] *= static_cast<double>(problem.shape[axis]) / shape[axis];
      farthest = std::max(farthest, std::abs(points[j * axes + axis]));
    }
    if (farthest <= std::numbers::pi) inside.push_back(j);
  }
  std::vector<std::size_t> kept;
  for (const Range run : pieces({0, inside.size()}, ceil_div(inside.size() + 1, most_samples)))
    kept.push_back(inside[run.first]);
  const Array by_sample =
      with_axes_reversed(job.inputs.at("kspace").reshaped({problem.coils, problem.samples()}), 2);
  job.inputs = {{"kspace", with_axes_reversed(take(by_sample, kept), 2)},
                {"trajectory", take(to_array(points, {problem.samples(), axes}), kept)}};
  job.settings["shape"] = shape;
  job.settings["trajectory_units"] = "radians";
  job.settings.erase("beta");
  // The weights were for the given maps, and the estimated ones have the norm 1.
  const double gain = problem.sensitivity_scale;
  job.settings["l2"] = problem.options.l2 / (gain * gain);
  job.settings["tv"] = problem.options.tv / gain;
  return job;
}

}  // namespace

FileInterface file_interface() {
  return {.input_name = "KSPACE",
          .input_help = "The coils' samples: BART's .cfl, .npy or FILE::/path",
          .fields = fields_of(side_files()),
          .settings_for_reading = {"cartesian"},
          .open = open,
          .make_writer = writes_whole(encode, draw, header_beside),
          .sample = sample,
          .other_endings = {{".cfl", ".npy"}},
          .results = {.read = reads_paths({{"sensitivities", "image/sensitivities"}})},
          .usual_flags = "trajectory sensitivities method tv",
          .example = "kspace --trajectory trajectory --sensitivities maps --tv 0.02 -o image.cfl"};
}

}  // namespace beamcl::mri
