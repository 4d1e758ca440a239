#include "ptycho/driver/reconstruction.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/known_jobs.hpp"
#include "ptycho/live/live_rounds.hpp"
#include "ptycho/model/state.hpp"
#include "ptycho/options.hpp"
#include "ptycho/series/series_run.hpp"
#include "ptycho/simulate/simulate.hpp"

namespace beamcl::ptycho {
namespace {

// The iteration nearly doubles any rounding error each time, so only its start can be compared.
constexpr std::int64_t verified_iterations = 10;

// Each pixel of the object counts by the light that fell on it.
double difference(const Result& result, const Result& gold) {
  const auto coverage = gold.arrays.at("coverage").values<float>();
  // As the solvers left them, before any levelling.
  const State own = State::from(result.arrays.at("state")),
              golden = State::from(gold.arrays.at("state"));
  return std::max(relative_difference(own.object, golden.object, coverage),
                  relative_difference(own.probe, golden.probe));
}

Settings verified_settings(const Settings& settings) {
  Settings changes = pick(settings, {"algorithm", "sync_every"});
  // The first iterations of auto may all be ADMM's.
  if (auto& algorithm = std::get<std::string>(changes.at("algorithm")); algorithm == "auto")
    algorithm = "lbfgs";
  if (changes.contains("sync_every")) changes["sync_every"] = 1;
  changes["iterations"] =
      std::min(std::get<std::int64_t>(settings.at("iterations")), verified_iterations);
  changes["tolerance"] = 0.0;
  changes["frc"] = changes["preview"] = false;
  return changes;
}

Verification verification() {
  return {.difference = difference, .tolerance = 1e-4, .overrides = verified_settings};
}

std::vector<Input> inputs() {
  using Role = Input::Role;
  return {{"frames", Role::data,
           "Counts, (frames, rows, columns) or a raster of them, with the beam in the middle"},
          {"positions", Role::optional_setup,
           "Row and column of each window in object pixels, (frames, 2), with any offset. With "
           "scan_step they count steps, and by default fill the raster"},
          {"probe", Role::optional_setup, "A starting probe, (rows, columns)"},
          {"object", Role::optional_setup,
           "A starting object or its slices, laid out as a result of this scan is"},
          {"mask", Role::optional_setup, "Nonzero at bad pixels: one frame, or one for each"},
          {"dark", Role::optional_setup, "A dark frame, or a stack to average"},
          {"efficiency", Role::optional_setup, "Each pixel's quantum efficiency"},
          {"monitor", Role::optional_setup, "Each frame's incident intensity"},
          {"probe_support", Role::optional_setup, "Nonzero where the probe may have light"},
          {"vacuum", Role::optional_setup,
           "Of electrons: a frame without sample, or a stack to average"},
          {"state", Role::optional_setup,
           "An earlier result's, to go on from. Frames may have been added"}};
}

std::vector<Output> outputs() {
  return {
      {"object", "The complex transmission, (rows, columns)", true, "coverage"},
      {"probe", "The complex illumination, (modes, rows, columns)", true},
      {"phase", "The object's phase: unwrapped, without ramp, and 0 in air"},
      {"amplitude", "The object's modulus, 1 in air"},
      {"coverage", "The probe's intensity summed over the scan"},
      {"positions", "Each window's corner in the object, (frames, 2)"},
      {"origin", "The given position of the object's first pixel"},
      {"residual", "After each iteration; the last is exact", true},
      {"frame_residual", "Each frame's own residual; NaN if it was left out"},
      {"gains", "The factor on each frame's model counts; ones if none was fitted"},
      {"background", "If it is fitted: counts in each pixel of every frame"},
      {"slices",
       "Of a thick object, (slices, rows, columns), upstream first; their product is the object"},
      {"eigenprobes", "If the probe varies, (eigenprobes, rows, columns)"},
      {"probe_weights",
       "(frames, eigenprobes + 2): how much of each is added to a frame's first mode, and by how "
       "many detector rows and columns its beam is turned"},
      {"center_of_mass_phase", "Of a preview: the phase from the centre of mass, over the raster"},
      {"parallax", "Of a preview: the phase contrast of the aligned bright-field images"},
      {"bright_field", "Of a preview: the counts within the disc"},
      {"dark_field", "Of a preview: the counts beyond it"},
      {"frc", "If it is asked for, (rings, 3): cycles a pixel, the correlation, and the threshold"},
      {"state", "Bytes to resume from; exactly, if the run was stopped or had keep_state"}};
}

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& /*cache*/) {
  if (inputs.series) return make_series_run(runtime);
  return inputs.growing ? make_live_reconstruction(runtime, settings)
                        : make_reconstruction(runtime, settings, inputs.arrays, runtime.log());
}

}  // namespace

Definition definition() {
  return {.name = "ptycho",
          .summary = "Reconstruct object and probe from a ptychography scan",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs = outputs(),
          .configure = configure,
          .verification = verification(),
          .known_jobs = known_jobs(),
          .files = shared(file_interface()),
          .simulator = Simulator{simulation_fields(), encode_simulation},
          .uses_processes = true,
          .renewable_inputs = {"positions"},
          .inputs_of_a_share = {"held"},
          .complete_settings = complete_settings};
}

}  // namespace beamcl::ptycho
