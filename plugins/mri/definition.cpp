#include "engine.hpp"
#include "files.hpp"

namespace beamcl::mri {

Definition definition() {
  return {
      .name = "mri",
      .summary = "An image from non-Cartesian, multi-coil k-space",
      .fields = option_fields().fields(),
      .inputs = {{"kspace", Input::Role::data, "(coils, samples...)"},
                 {"trajectory", Input::Role::required_setup,
                  "(samples..., 2 or 3); the first coordinate goes with the image's first axis"},
                 {"sensitivities", Input::Role::optional_setup,
                  "(coils, image's shape...); estimated from the centre of k-space if not given"},
                 {"weights", Input::Role::optional_setup,
                  "(samples...): the area around each sample, for gridding; found if not given"}},
      .outputs = {{"image", "complex64, with the origin at element N // 2 of each axis", true},
                  {"sensitivities", "If they were estimated"}},
      .configure =
          [](const Devices& devices, const Settings& settings, const Arrays& inputs, const Log& log,
             Kept&) { return make_reconstruction(devices, Problem(settings, inputs, log)); },
      .verification = {.difference =
                           [](const Result& result, const Result& gold) {
                             return relative_difference(result.arrays.at("image"),
                                                        gold.arrays.at("image"));
                           },
                       .tolerance = 1e-3,
                       // Over many steps, rounding changes the path of conjugate gradients.
                       .overrides = [](const Settings&) -> Settings {
                         return {{"iterations", 3}, {"cg_steps", 3}};
                       }},
      .files = file_front(),
      .uses_processes = true};
}

}  // namespace beamcl::mri
