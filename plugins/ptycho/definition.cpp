#include "algorithms.hpp"
#include "files.hpp"
#include "load_options.hpp"
#include "simulate.hpp"

namespace beamcl::ptycho {
namespace {

// The iteration nearly doubles any rounding error each time, so only its start can be compared.
constexpr std::int64_t verified_iterations = 10;

// Each pixel of the object counts by the light that fell on it.
double difference(const Result& result, const Result& gold) {
  const auto coverage = gold.arrays.at("coverage").values<float>();
  return std::max(
      relative_difference(result.arrays.at("object"), gold.arrays.at("object"), coverage),
      relative_difference(result.arrays.at("probe"), gold.arrays.at("probe")));
}

Verification verification() {
  return {.difference = difference,
          .tolerance = 1e-4,
          .overrides = [](const Settings& settings) -> Settings {
            const auto iterations = std::get<std::int64_t>(settings.at("iterations"));
            return {{"iterations", std::min(iterations, verified_iterations)},
                    {"tolerance", 0.0},
                    {"sync_every", 1},
                    {"frc", false}};
          }};
}

std::vector<Input> inputs() {
  using Role = Input::Role;
  return {{"frames", Role::data, "Counts, (frames, rows, columns), with the beam in the middle"},
          {"positions", Role::required_setup,
           "Row and column of each window in object pixels, (frames, 2), with any offset"},
          {"probe", Role::optional_setup, "A starting probe, (rows, columns)"},
          {"mask", Role::optional_setup, "Nonzero at bad pixels: one frame, or one for each"},
          {"dark", Role::optional_setup, "A dark frame, or a stack to average"},
          {"efficiency", Role::optional_setup, "Each pixel's quantum efficiency"},
          {"monitor", Role::optional_setup, "Each frame's incident intensity"},
          {"probe_support", Role::optional_setup, "Nonzero where the probe may have light"},
          {"state", Role::optional_setup,
           "An earlier result's, to go on from. Frames may have been added"}};
}

std::vector<Output> outputs() {
  return {
      {"object", "The complex transmission, (rows, columns)", true, "coverage"},
      {"probe", "The complex illumination, (modes, rows, columns)", true},
      {"coverage", "The probe's intensity summed over the scan"},
      {"positions", "Each window's corner in the object, (frames, 2)"},
      {"origin", "The given position of the object's first pixel"},
      {"residual", "After each iteration; the last is exact", true},
      {"background", "If it is fitted: counts in each pixel of every frame"},
      {"frc", "If it is asked for, (rings, 3): cycles a pixel, the correlation, and the threshold"},
      {"state", "Bytes to resume from; exactly, if the run was stopped or had keep_state"}};
}

}  // namespace

Definition definition() {
  return {.name = "ptycho",
          .summary = "Reconstruct object and probe from a ptychography scan",
          .fields = option_fields().fields(),
          .inputs = inputs(),
          .outputs = outputs(),
          .configure = [](const Devices& devices, const Settings& settings, const Arrays& arrays,
                          const Log& log,
                          Kept&) { return make_reconstruction(devices, settings, arrays, log); },
          .verification = verification(),
          .files = {.input_name = "SCAN",
                    .input_help = "A CXI, NXcxi_ptycho or .ptyd file; or frames, with --positions",
                    .fields = load_option_fields().fields(),
                    .settings_from_input = {"propagation", "pixel_aspect"},
                    .common_names = {{"detector_pixel", "pixel_size"}},
                    .load = load,
                    .is_always_hdf5 = true,
                    .stream = stream},
          .simulator = Simulator{simulation_fields(), encode_simulation},
          .uses_processes = true};
}

}  // namespace beamcl::ptycho
