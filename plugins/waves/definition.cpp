#include "waves/files.hpp"
#include "waves/simulation.hpp"

namespace beamcl::waves {
namespace {

// It drifts, masks and moves both lines and 2D fields. Its grid may undersample it, which is no
// matter, since the gold code has the same.
constexpr const char* every_step = R"(
source = {type = "gauss-schell", energy_kev = 8, size_um = 5, divergence_urad = 2.6}
element = [
  {type = "mirror", position_m = 9, shape = "ellipse", p_m = 9, q_m = 30, grazing_angle_mrad = 5},
  {type = "mirror", position_m = 10, shape = "toroid", p_m = 10, q_m = 40, grazing_angle_mrad = 9, deflects = "left"},
  {type = "mirror", position_m = 11, shape = "plane", grazing_angle_mrad = 4},
  {type = "slit", position_m = 12, width_um = 90, shape = "ellipse"},
]
screen = {position_m = 12.1, points = 8}
)";
constexpr double most_checked_points = 8192;

KnownJob job_with(std::size_t columns, std::size_t rows) {
  const auto limited = [](std::size_t count) {
    return std::min(static_cast<double>(count), most_checked_points);
  };
  return {"every_step",
          {{"beamline", every_step}, {"points", Numbers{limited(columns), limited(rows)}}}};
}

// A line's length is compiled into its transform.
std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const Counts counts = usual_points(settings, inputs.arrays);
  return {job_with(counts[0], 32), job_with(32, counts[1])};
}

double difference(const Result& result, const Result& gold) {
  return relative_difference(result.arrays.at("intensity"), gold.arrays.at("intensity"));
}

}  // namespace

Definition definition() {
  return {
      .name = "waves",
      .summary = "Propagate partially coherent waves through a beamline",
      .fields = option_fields(),
      .inputs = {{"source_field", Input::Role::optional_setup,
                  "For a source of the type file: its complex field, (z, x)"},
                 {"source_x", Input::Role::optional_setup, "The places of its columns, in metres"},
                 {"source_z", Input::Role::optional_setup, "Those of its rows"},
                 {"source_wavefront", Input::Role::optional_setup,
                  "As the output wavefront; without it, that is estimated from the field"}},
      .outputs = {{"intensity", "At the screen, (z, x): each bin's share of the source's light",
                   true},
                  {"x", "The middles of its columns, in metres"},
                  {"z", "Those of its rows"},
                  {"field",
                   "The strongest coherent mode at those points. Its squares are shares, as in the "
                   "intensity."},
                  {"wavefront",
                   "For x and for z, (2, 2): the field's direction at the middle of the screen, in "
                   "radians, and its curvature, in 1/m"},
                  {"mode_weights_x",
                   "Each coherent mode's share, along a horizontal line through the brightest "
                   "point after the last element"},
                  {"mode_weights_z", "Likewise along a vertical line"},
                  {"spectrum",
                   "If there are several energies: the share that each brings, or in a band the "
                   "share for one bandwidth"},
                  {"energy", "Those energies, in keV"}},
      .configure = on_arrays(make_simulation),
      .verification = {difference, 2e-3, [](const Settings&) { return Settings(); }},
      .known_jobs = {jobs_like, [] { return std::vector{job_with(32, 32)}; }},
      .files = shared(file_interface()),
      .uses_processes = true};
}

}  // namespace beamcl::waves
