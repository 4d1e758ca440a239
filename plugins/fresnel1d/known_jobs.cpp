#include "fresnel1d/known_jobs.hpp"

#include "base/elements.hpp"
#include "fresnel1d/beamline/layout.hpp"

namespace beamcl::fresnel1d {
namespace {

constexpr std::size_t most_checked_points = 1 << 20;

// A coherent beam through a slit, on a grid of this many points.
KnownJob beamline_job(std::size_t points) {
  constexpr double width = 2e-4;
  const double step = 1.01 * width / BeamGrid::sound_share / static_cast<double>(points);
  return {"slit",
          {{"beamline", fmt::format(R"(source = {{type = "gaussian", energy_kev = 9, size_um = 10}}
                                       element = [{{type = "slit", position_m = 1, width_um = 20}}]
                                       screen = {{position_m = 2}}
                                       focus_scan = {{steps = 2}}
                                       grid = {{width_m = {:e}, step_m = {:e}}})",
                                    width, step)}}};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& /*inputs*/) {
  Beamline beamline(Table(std::get<std::string>(settings.at("beamline")), "beamline"));
  return {beamline_job(std::min(Layout(beamline, {}).grid.count, most_checked_points))};
}

std::vector<KnownJob> jobs_for_every_kernel() {
  return {beamline_job(1 << 14)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::fresnel1d
