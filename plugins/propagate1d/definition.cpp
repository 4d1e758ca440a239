#include "base/elements.hpp"
#include "jobs/job_files.hpp"
#include "jobs/single_result.hpp"
#include "jobs/stored/stored_result.hpp"
#include "ops/optics/wave_sum_runner.hpp"
#include "plot/plot.hpp"
#include "propagate1d/known_jobs.hpp"
#include "propagate1d/propagation.hpp"

namespace beamcl::propagate1d {
namespace {

constexpr std::int64_t format_version = 1;

Array first_vector(const Array& vectors) {
  const std::size_t length = vectors.shape().back();
  return slice(vectors.reshaped({vectors.size() / length, length}), 0);
}

void read_targets(const Hdf5File& file, Job& job, Result& /*result*/) {
  std::vector<Array> coordinates;
  for (const auto& [name, own] :
       stored_arrays(file, {{"x", "propagated/x"}, {"z", "propagated/z"}}))
    coordinates.push_back(own);
  if (!coordinates.empty())
    job.inputs["targets"] = with_axes_reversed(stack_arrays(coordinates), 2);
}

std::string encode(const Job& job, const Result& result, const Provenance& provenance) {
  const Array& targets = job.inputs.at("targets");
  const auto places = to_vector<double>(targets);
  const std::size_t count = targets.shape()[0];
  const std::size_t coordinates = places.size() / count;
  std::vector<Companion> axes;
  for (std::size_t axis = 0; axis < coordinates; ++axis) {
    Numbers own(count);
    for (std::size_t i = 0; i < count; ++i) own[i] = places[i * coordinates + axis];
    axes.push_back({axis == 0 ? "x" : "z", to_array(own, {count}), "m", axis == 0});
  }
  return encode_single_result("propagate1d", format_version, "propagated", result, provenance,
                              axes);
}

// In x if the targets rise in even steps, and else by their number.
Plot::Axis axis_of(const Array& targets) {
  const auto places = to_vector<double>(targets);
  const std::size_t count = targets.shape()[0];
  const std::size_t coordinates = targets.shape().size() == 2 ? targets.shape()[1] : 1;
  const auto x = [&](std::size_t i) { return 1e6 * places[i * coordinates]; };
  const double step = count > 1 ? (x(count - 1) - x(0)) / static_cast<double>(count - 1) : 0;
  bool is_even = step > 0;
  for (std::size_t i = 0; i < count; ++i)
    is_even &= std::abs(x(i) - x(0) - static_cast<double>(i) * step) < step / 2;
  if (is_even) return {"x (um)", x(0) - step / 2, x(count - 1) + step / 2};
  return {"target", -0.5, static_cast<double>(count) - 0.5};
}

std::string draw(const Job& job, const Result& result) {
  Numbers intensity;
  for (const Complex& value : to_vector<Complex>(first_vector(result.arrays.at("propagated"))))
    intensity.push_back(std::norm(value));
  Plot plot(2);
  plot.add_wide_curve("intensity", intensity, axis_of(job.inputs.at("targets")));
  return plot.png();
}

// The first field by the method that ran, at as many targets as the gold code takes in seconds.
Job sample(Job job, const Result& result) {
  job.settings["method"] = result.figures.at("method");
  job.inputs["field"] = first_vector(job.inputs.at("field"));
  const Array targets = job.inputs.at("targets");
  job.inputs["targets"] = take(
      targets, sample_of(targets.shape()[0], ceil_div(200'000'000, job.inputs["field"].size())));
  return job;
}

}  // namespace

Definition definition() {
  using Role = Input::Role;
  const FileFields files{{"sources", "Their places: .npy, FILE::/path, or x as a text file"},
                         {"targets", "Likewise"},
                         {"widths", "Likewise"}};
  return {
      .name = "propagate1d",
      .summary = "The Fresnel-Kirchhoff integral in one dimension, between any two sets of points",
      .fields = option_fields().fields(),
      .inputs = {{"field", Role::data, "(..., sources). Leading axes are a batch"},
                 {"sources", Role::required_setup,
                  "In metres: x as (count), or x and z along the beam as (count, 2)"},
                 {"targets", Role::required_setup, "Likewise"},
                 {"widths", Role::optional_setup,
                  "What each source stands for, in metres; by default their spacing in x"}},
      .outputs = {{"propagated", "(..., targets), with the phase of the whole path", true}},
      .configure = on_arrays(
          [](const Runtime& runtime, const Settings& settings, const Arrays& inputs, PluginCache&) {
            return make_propagation(runtime.devices(), Problem(settings, inputs, runtime.log()),
                                    runtime.log());
          }),
      .verification = wave_verification("propagated"),
      .known_jobs = known_jobs(),
      .files = shared(
          {.input_name = "FIELD",
           .input_help = "The field at the sources: .npy or FILE::/path",
           .fields = fields_of(files),
           .open = opens_whole(load_arrays({"field"}, files)),
           .make_writer = writes_whole(encode, draw),
           .sample = sample,
           .other_endings = {{".npy"}},
           .results = {.small_inputs = {"targets"}, .read = read_targets},
           .usual_flags = "sources targets energy distance",
           .example =
               "slit.npy --sources x.npy --targets x.npy --energy 10 --distance 2 -o near.h5"})};
}

}  // namespace beamcl::propagate1d
