#include "trace/files.hpp"
#include "trace/tracing.hpp"

namespace beamcl::trace {
namespace {

constexpr std::int64_t verified_rays = 20000;

// Every kind of element, and little that ends a ray.
constexpr const char* every_element = R"(
source = {type = "geometric", energy_kev = 8, bandwidth = 1e-4, size_um = 20, divergence_urad = 4, fan_urad = 3, vertical_polarization = 0.3}
element = [
  {type = "slit", position_m = 10, width_um = 190, shape = "ellipse"},
  {type = "crystal", asymmetry_rad = 0.05},
  {type = "mirror", position_m = 11, shape = "toroid", p_m = 11, q_m = 9, grazing_angle_mrad = 4, deflects = "left", coating = "Rh", roughness_nm = 0.3},
  {type = "cartridge", position_m = 12, material = "Be", radius_um = 500},
  {type = "object", material = "Si", thickness_um = [1, 2, 4, 3], columns = 2, pixel_um = 900},
  {type = "grating", position_m = 13, lines_per_mm = [100, 0.01], grazing_angle_mrad = 10},
  {type = "mirror", position_m = 14, shape = "ellipse", p_m = 14, q_m = 3, grazing_angle_mrad = 5, length_m = 0.3, heights_nm = [0, 3, -2, 1]},
  {type = "zone-plate", diameter_mm = 2, outer_zone_um = 1, material = "Au", thickness_um = 1},
  {type = "ideal-lens", focal_length_m = 30},
]
screen = {position_m = 15, points = 8}
)";

// Sums over the rays, in which one that grazes an edge hardly counts.
double difference(const Result& result, const Result& gold) {
  double worst = 0;
  for (const char* name : {"transmission", "rms_x_m", "rms_z_m"}) {
    const double own = std::get<double>(result.figures.at(name)),
                 exact = std::get<double>(gold.figures.at(name));
    if (std::isnan(own) != std::isnan(exact)) return HUGE_VAL;
    // A perfect focus is a point, which single precision blurs by less than a nanometre.
    worst = std::fmax(worst, std::abs(own - exact) / (exact + (name[0] == 'r' ? 1e-6 : 0)));
  }
  return worst;
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {{"every_element", {{"beamline", every_element}, {"rays", 300}}}};
}

std::vector<Output> outputs() {
  return {{"intensity", "At the screen, (z, x): each bin's share of the source's light", true},
          {"x", "The middles of its columns, in metres"},
          {"z", "Those of its rows"},
          {"spectrum", "If there are several energies: likewise for each bin of energy", true},
          {"energy", "The middles of those bins, in keV"},
          {"screen_rays", "The first that arrive, (rays, 18), with SHADOW's columns in metres"},
          {"caustic", "For x and for z, (2, points, planes): the light in planes along the beam"},
          {"caustic_across", "(2, points), in metres"},
          {"caustic_position", "Each plane's distance from the source"},
          {"caustic_rms", "(2, planes), in metres"},
          {"footprints",
           "Of each mirror, crystal and grating, (surfaces, across, along): the light that it "
           "reflects"},
          {"footprint_axes", "(surfaces, 2, points): across and along each, in metres"},
          {"footprint_position", "Each surface's distance from the source"}};
}

}  // namespace

Definition definition() {
  return {
      .name = "trace",
      .summary = "Trace rays through a beamline",
      .fields = option_fields(),
      .inputs = {{"source_rays", Input::Role::optional_setup,
                  "For a source of the type file: (rays, 18), with SHADOW's columns in metres"}},
      .outputs = outputs(),
      .configure = on_arrays(make_tracing),
      .verification = {difference, 1e-3,
                       [](const Settings& settings) -> Settings {
                         return {{"rays", std::min(std::get<std::int64_t>(settings.at("rays")),
                                                   verified_rays)}};
                       }},
      .known_jobs = {[](const Settings&, const Data&) { return jobs_for_every_kernel(); },
                     jobs_for_every_kernel},
      .files = shared(file_interface()),
      .uses_processes = true};
}

}  // namespace beamcl::trace
