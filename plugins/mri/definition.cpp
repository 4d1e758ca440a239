#include "mri/cartesian.hpp"
#include "mri/engine.hpp"
#include "mri/files.hpp"
#include "mri/known_jobs.hpp"

namespace beamcl::mri {

Definition definition() {
  return {
      .name = "mri",
      .summary = "An image from the k-space of one or many coils",
      .fields = option_fields().fields(),
      .inputs = {{"kspace", Input::Role::data,
                  "(coils, samples...), or with cartesian (coils, image's shape...)"},
                 {"trajectory", Input::Role::optional_setup,
                  "(samples..., 2 or 3); the first coordinate goes with the image's first axis"},
                 {"sensitivities", Input::Role::optional_setup,
                  "(coils, image's shape...); estimated from the centre of k-space if not given"},
                 {"weights", Input::Role::optional_setup,
                  "(samples...): the area around each sample, for gridding; found if not given"}},
      .outputs = {{"image", "complex64, with the origin at element N // 2 of each axis", true},
                  {"sensitivities", "If they were estimated"}},
      .configure = on_arrays(
          [](const Runtime& runtime, const Settings& settings, const Arrays& inputs, PluginCache&) {
            if (is_cartesian(settings))
              return make_cartesian_reconstruction(runtime, settings, inputs);
            if (!inputs.contains("trajectory"))
              throw UsageError("trajectory: is needed; for k-space on a grid, set cartesian");
            return make_reconstruction(runtime, Problem(settings, inputs, runtime.log()));
          }),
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
      .known_jobs = known_jobs(),
      .files = shared(file_interface()),
      .uses_processes = true,
      .inputs_by_position = {"trajectory"}};
}

}  // namespace beamcl::mri
