#include "fresnel2d/algorithms.hpp"
#include "fresnel2d/files.hpp"
#include "fresnel2d/known_jobs.hpp"

namespace beamcl::fresnel2d {

Definition definition() {
  using Role = Input::Role;
  return {
      .name = "fresnel2d",
      .summary = "The Fresnel-Kirchhoff image of traced rays, as Shadow3's FFresnel2D",
      .fields = option_fields().fields(),
      .inputs = {{"rays", Role::required_setup,
                  "float64 (rays, 18), in SHADOW's columns; 12 or 13 will do"},
                 {"beams", Role::optional_setup, "How many of the rays each beam has, in order"}},
      .outputs = {{"intensity", "(z, x): the field's squared modulus, over all rays, lost ones too",
                   true},
                  {"field", "(z, x, 3); with sums in intensity, (beams, z, x, 3)"},
                  {"x", "The columns' places, in the length unit"},
                  {"z", "The rows' places"}},
      .configure = on_arrays(
          [](const Runtime& runtime, const Settings& settings, const Arrays& inputs, PluginCache&) {
            Problem problem(settings, inputs, runtime.log());
            return runtime.is_gold() ? make_gold(std::move(problem))
                                     : make_propagation(runtime, std::move(problem));
          }),
      .verification = wave_verification("field"),
      .known_jobs = known_jobs(),
      .files = shared(file_interface()),
      .uses_processes = true};
}

}  // namespace beamcl::fresnel2d
