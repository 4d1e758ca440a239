#include "cdi/engine.hpp"
#include "cdi/files.hpp"
#include "cdi/known_jobs.hpp"
#include "jobs/stored/stored_result.hpp"

namespace beamcl::cdi {
namespace {

// The iteration is chaotic, and a threshold or a ranking can turn on rounding.
Verification verification() {
  return {.difference =
              [](const Result& result, const Result& gold) {
                return std::max(
                    relative_difference(result.arrays.at("object"), gold.arrays.at("object")),
                    relative_difference(result.arrays.at("errors"), gold.arrays.at("errors")));
              },
          .tolerance = 1e-3,
          .overrides = [](const Settings&) -> Settings {
            return {{"iterations", 3}, {"polish", 1}, {"starts", 1}, {"shrink_every", 0}};
          }};
}

}  // namespace

Definition definition() {
  return {
      .name = "cdi",
      .summary = "An isolated object from one oversampled diffraction pattern",
      .fields = option_fields().fields(),
      .inputs = {{"pattern", Input::Role::data, "Intensities, with 2 or 3 axes"},
                 {"mask", Input::Role::optional_setup, "Not 0 where pixels are missing"},
                 {"support", Input::Role::optional_setup, "Not 0 where the object may be at first"},
                 {"states", Input::Role::optional_data,
                  "(starts, shape...): in place of random ones"},
                 {"supports", Input::Role::optional_data, "Likewise, one for each start"}},
      .outputs = {{"object", "The mean of the best starts, aligned", true, "support"},
                  {"support", "That of the best start", true},
                  {"prtf", "The phase-retrieval transfer function, in shells", true},
                  {"frequency", "Of those shells, in cycles a pixel"},
                  {"errors", "Each start's distance from the measured amplitudes, over their norm"},
                  {"states", "With keep_state: each start's, to go on from"},
                  {"supports", "Likewise"}},
      .configure =
          [](const Runtime& runtime, const Settings& settings, const Data& inputs,
             PluginCache& cache) {
            return make_retrieval(runtime.devices(), Problem(settings, inputs.as_arrays()),
                                  runtime.log(), cache);
          },
      .verification = verification(),
      .known_jobs = known_jobs(),
      .files = shared({.input_name = "PATTERN",
                       .input_help = "A CXI file, .npy, an image, or FILE::/path",
                       .fields = file_fields(),
                       .open = opens_whole(load),
                       .make_writer = writes_whole(encode_result, draw_result),
                       .other_endings = {std::vector<std::string>()},
                       .results = {.read = reads_paths({{"frequency", "prtf/frequency"}})},
                       .usual_flags = "mask support positive starts",
                       .example = "pattern.npy --mask beamstop.npy --positive --starts 4 -o "
                                  "particle.h5 --png particle.png"})};
}

}  // namespace beamcl::cdi
