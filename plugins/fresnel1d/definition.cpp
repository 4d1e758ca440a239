#include "fresnel1d/files.hpp"
#include "fresnel1d/known_jobs.hpp"
#include "fresnel1d/report.hpp"

namespace beamcl::fresnel1d {
namespace {

std::unique_ptr<Algorithm> configure(const Runtime& runtime, const Settings& settings,
                                     const Arrays& /*inputs*/, PluginCache& /*cache*/) {
  const auto& text = std::get<std::string>(settings.at("beamline"));
  return make_report(runtime.devices(), Beamline(beamline::table_in(text, "fresnel1d")),
                     runtime.log());
}

// The windows follow the beam, so the figures are what two runs are sure to share.
double difference(const Result& result, const Result& gold) {
  double worst = 0;
  for (const char* name : {"gain", "fwhm_m", "transmission"}) {
    const double own = std::get<double>(result.figures.at(name));
    const double exact = std::get<double>(gold.figures.at(name));
    if (std::isnan(own) != std::isnan(exact)) return HUGE_VAL;
    worst = std::fmax(worst, std::abs(own / exact - 1));
  }
  const bool has_planes = gold.arrays.at("caustic_gain").size() > 0;
  return has_planes ? std::max(worst, relative_difference(result.arrays.at("caustic_gain"),
                                                          gold.arrays.at("caustic_gain")))
                    : worst;
}

}  // namespace

Definition definition() {
  return {
      .name = "fresnel1d",
      .summary = "A beamline of slits and refractive lenses, in one dimension",
      .fields = {{.name = "beamline",
                  .help = "The text of a beamline's TOML file",
                  .default_value = std::string()}},
      .outputs = {{"intensity", "At the screen, over that on the axis with no element in the beam",
                   true},
                  {"x", "Across the screen, in metres"},
                  {"caustic", "Likewise in the planes of the focus scan, (planes, points)", true},
                  {"caustic_x", "Across those"},
                  {"caustic_position", "Each plane's distance from the source"},
                  {"caustic_fwhm", "In each plane, in metres"},
                  {"caustic_gain", "The peak in each plane"},
                  {"energy", "Those of the energy scan, in keV"},
                  {"energy_intensity", "At the screen, (energies, points)"},
                  {"energy_fwhm", "At the screen, in metres"},
                  {"energy_gain", "The peak at the screen"},
                  {"energy_transmission", "At each energy"},
                  {"energy_best_focus", "From the source, in metres"}},
      .configure = on_arrays(configure),
      .verification = {difference, 1e-4, [](const Settings&) { return Settings(); }},
      .known_jobs = known_jobs(),
      .files = shared(file_interface())};
}

}  // namespace beamcl::fresnel1d
