#include "ptycho/analysis/verdict.hpp"

namespace beamcl::ptycho {
namespace {

constexpr double least_overlap = 0.25;
constexpr double far_above_noise = 1.8;
// Rounding and the last digits of convergence may leave this much of a scan without noise.
constexpr double negligible_residual = 0.005;

std::string things_to_try(const Options& options) {
  std::vector<std::string> flags;
  if (!options.refine_positions) flags.emplace_back("--refine-positions");
  if (options.modes < 3) flags.emplace_back("--modes 3");
  if (!options.background) flags.emplace_back("--background");
  if (!options.find_orientation && !options.is_electron()) flags.emplace_back("--find-orientation");
  if (options.slices == 1) flags.emplace_back("--slices for a thick sample");
  if (options.vary_probe == 0) flags.emplace_back("--vary-probe 3");
  flags.emplace_back("a better --probe");
  return joined(flags);
}

}  // namespace

void warn_of_poor_result(const Problem& problem, const Result& result, bool is_unfinished) {
  const auto figure = [&](const char* name) { return std::get<double>(result.figures.at(name)); };
  const Options& options = problem.options;
  const double residual = figure("residual"), noise = figure("noise_residual");
  if (figure("overlap") < least_overlap) {
    problem.log.warn(
        "the spots hardly overlap (by {:.0f}%), so the image may mean nothing, however well it "
        "fits. Check the positions' unit, the distance and the energy, or scan in smaller steps",
        100 * figure("overlap"));
  }
  if (!options.air.empty() && figure("air_fraction") == 0)
    problem.log.warn(
        "no light fell on the air that was given, so the image is not levelled against it");
  // The user has asked for so many iterations, or for no better fit.
  if (options.tolerance == 0.0 || residual <= options.tolerance) return;
  const std::string poor_fit = residual <= far_above_noise * noise + negligible_residual
                                   ? ""
                                   : fmt::format(
                                         "residual is {:.3g}, far above the {:.3g} that photon "
                                         "noise would leave if each count is a photon",
                                         residual, noise);
  if (is_unfinished) {
    problem.log.warn(
        "the fit has not converged in {} iterations{}. Allow more with --iterations{}",
        options.iterations, poor_fit.empty() ? "" : ", and its " + poor_fit,
        options.is_projection() && !options.is_opening ? ", or try --algorithm auto" : "");
  } else if (!poor_fit.empty()) {
    problem.log.warn("the {}. Check the geometry and each frame's residual, and try {}", poor_fit,
                     things_to_try(options));
  }
}

}  // namespace beamcl::ptycho
