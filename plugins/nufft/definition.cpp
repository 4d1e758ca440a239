#include "nufft/files.hpp"
#include "nufft/known_jobs.hpp"
#include "nufft/transform.hpp"

namespace beamcl::nufft {
namespace {

Verification verification() {
  return {.difference =
              [](const Result& result, const Result& gold) {
                return relative_difference(result.arrays.at("transformed"),
                                           gold.arrays.at("transformed"));
              },
          .tolerance = 2e-5,
          .overrides = [](const Settings&) { return Settings(); },
          .tolerance_of =
              [](const Settings&, const Result& result) {
                return 2 * std::get<double>(result.figures.at("tolerance"));
              }};
}

}  // namespace

Definition definition() {
  return {
      .name = "nufft",
      .summary = "Fourier transforms between scattered points and a grid of modes",
      .fields = option_fields().fields(),
      .inputs = {{"data", Input::Role::data,
                  "Type 1: (..., points). Type 2: (..., modes along each axis). Leading axes are a "
                  "batch"},
                 {"points", Input::Role::required_setup,
                  "(count, axes) in radians, with 1 to 3 axes"}},
      .outputs = {{"transformed", "Type 1: (..., modes along each axis). Type 2: (..., points)",
                   true}},
      .configure =
          [](const Runtime& runtime, const Settings& settings, const Data& inputs, PluginCache&) {
            return make_transform(runtime.devices(),
                                  Problem(settings, inputs.as_arrays(), runtime.log()));
          },
      .verification = verification(),
      .known_jobs = known_jobs(),
      .files = shared(file_interface()),
      .takes_device_arrays = true,
      .has_adjoint = true};
}

}  // namespace beamcl::nufft
