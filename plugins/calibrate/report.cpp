#include "calibrate/report.hpp"

#include "base/elements.hpp"
#include "physics/constants.hpp"

namespace beamcl::calibrate {
namespace {

// In pixels.
constexpr double doubtful_uncertainty = 0.033;
constexpr double useless_uncertainty = 2;
constexpr double noticeable_ring_error = 0.02;
constexpr double doubtful_ring_error = 0.12;
// In binned pixels.
constexpr double doubtful_rms = 0.5;
// As a share of the wavelength.
constexpr double noticeable_stretch = 3e-4;

// As pose_names, and then the wavelength.
Numbers numbers_of(const Estimate& estimate, std::size_t view, double pixel,
                   const Options& options) {
  const DetectorPose poni = estimate.poses[view].to_poni(pixel);
  return {poni.distance,
          poni.poni1,
          poni.poni2,
          poni.rot1,
          poni.rot2,
          options.rot3,
          estimate.stretch * options.wavelength.value_or(0)};
}

// The wavelength that the rings ask for, if they clearly ask for another than the given one.
std::optional<double> better_wavelength(const Refinement& refinement,
                                        const std::vector<View>& views, const Numbers& angles,
                                        const Options& options, Freedom freedom) {
  if (freedom.of_wavelength || refinement.ring_error < noticeable_ring_error) return std::nullopt;
  const Refinement freer = refine(views, angles, refinement.best, {true, freedom.of_tilt});
  // A small error must go almost wholly, since real detectors leave some for other reasons.
  const double gain = refinement.ring_error > doubtful_ring_error ? 2 : 4;
  if (!(gain * freer.ring_error < refinement.ring_error)) return std::nullopt;
  return freer.best.stretch * options.wavelength.value_or(0);
}

// A stage that misreads its travel by some share changes the wavelength by that share. Wide rings
// tell the wavelength without the stage, and so can check it.
void check_stage(const Refinement& refinement, const std::vector<View>& views,
                 const Numbers& angles, const Options& options, Freedom freedom, const Log& log) {
  const auto variance_of = [](const Refinement& fit) {
    double variance = 0;
    for (const Estimate& other : fit.deviated)
      variance += std::pow(other.stretch - fit.best.stretch, 2);
    return variance;
  };
  double weight = 0, sum = 0;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Refinement alone =
        refine({views[i]}, angles, {{refinement.best.poses[i]}, refinement.best.stretch}, freedom);
    const double own = 1 / variance_of(alone);
    if (!std::isfinite(own)) continue;
    weight += own;
    sum += own * alone.best.stretch;
  }
  const double doubt = std::max(4 / std::sqrt(weight), noticeable_stretch);
  if (!(std::abs(sum / weight - refinement.best.stretch) > doubt)) return;
  const double wavelength = options.wavelength.value_or(0);
  log.warn(
      "the given distances lead to a wavelength of {:.5g} m, but the rings alone to {:.5g} m; "
      "check the distances, and that the stage runs along the beam",
      refinement.best.stretch * wavelength, sum / weight * wavelength);
}

}  // namespace

const std::vector<std::string>& pose_names() {
  static const std::vector<std::string> names{"distance", "poni1", "poni2", "rot1", "rot2", "rot3"};
  return names;
}

Result result_of(const Refinement& refinement, const std::vector<View>& views,
                 const Numbers& angles, const Options& options) {
  const Numbers fitted = refinement.angles_of(angles);
  const double pixel = views[0].pattern->pixel();
  Result result;
  Numbers poses, errors, points;
  for (std::size_t view = 0; view < views.size(); ++view) {
    const Numbers best = numbers_of(refinement.best, view, pixel, options);
    Numbers error(best.size());
    for (const Estimate& other : refinement.deviated) {
      const Numbers changed = numbers_of(other, view, pixel, options);
      for (std::size_t i = 0; i < best.size(); ++i)
        error[i] = std::hypot(error[i], changed[i] - best[i]);
    }
    for (std::size_t i = 0; i < best.size() && view == 0; ++i) {
      const std::string name = i < pose_names().size() ? pose_names()[i] : "wavelength";
      result.figures[name] = best[i];
      if (name != "rot3") result.figures[name + "_uncertainty"] = error[i];
    }
    poses.insert(poses.end(), best.begin(), best.end() - 1);
    errors.insert(errors.end(), error.begin(), error.end() - 1);
    const Pattern& pattern = *views[view].pattern;
    for (std::size_t i = 0; i < views[view].points.size(); ++i) {
      const RingPoint& point = views[view].points[i];
      Place place = 0;
      // A distortion is small, and changes slowly.
      for (int round = 0; round < 3; ++round)
        place += pattern.in_pixels(point.place - pattern.place_of(place.real(), place.imag()));
      points.insert(
          points.end(),
          {static_cast<double>(view), place.real(), place.imag(), static_cast<double>(point.ring),
           fitted[point.ring] * degrees_per_radian, refinement.offsets[view][i]});
    }
  }
  Numbers degrees = fitted;
  for (double& angle : degrees) angle *= degrees_per_radian;
  result.arrays = {{"poses", to_array(poses, {views.size(), pose_names().size()})},
                   {"pose_uncertainties", to_array(errors, {views.size(), pose_names().size()})},
                   {"points", to_array(points, {points.size() / 6, 6})},
                   {"ring_angles", to_array(degrees, {degrees.size()})}};
  result.figures.merge(Settings{{"rings", static_cast<std::int64_t>(refinement.rings)},
                                {"rms_pixels", refinement.rms},
                                {"uncertainty_pixels", uncertainty_of(refinement, views)}});
  return result;
}

void judge(const Refinement& refinement, const std::vector<View>& views, const Numbers& angles,
           const Options& options, Freedom freedom, const Log& log) {
  const double uncertainty = uncertainty_of(refinement, views);
  const char* const remedy =
      options.has_series() ? "check the distances, record more of the rings, or expose for longer"
      : freedom.of_wavelength ? "do not refine the wavelength, or give images at several distances"
                              : "record more of the rings, or expose for longer";
  if (refinement.rings < 2 || !(uncertainty < useless_uncertainty))
    fail<DataError>("the rings cannot fix the geometry, which stays uncertain by {:.2g} pixels; {}",
                    uncertainty, remedy);
  if (options.has_series()) check_stage(refinement, views, angles, options, freedom, log);
  if (const auto wavelength = better_wavelength(refinement, views, angles, options, freedom)) {
    return log.warn(
        "the rings lie {:.2g} pixel from their places, and fit better at a wavelength of {:.5g} m "
        "({:.5g} keV); check the wavelength and the calibrant, or set refine_wavelength",
        refinement.ring_error, *wavelength, metre_kev / *wavelength);
  }
  if (uncertainty > doubtful_uncertainty)
    log.warn("parts of the detector are placed only to {:.2g} pixel (one standard deviation); {}",
             uncertainty, remedy);
  if (refinement.rings == 2 && !options.has_series())
    log.warn(
        "only two rings could be measured, so nothing confirms their indices; check the distance");
  if (refinement.ring_error > doubtful_ring_error) {
    return log.warn(
        "whole rings lie {:.2g} pixel from their places; check the calibrant's lattice{}",
        refinement.ring_error, options.has_series() ? " and the distances" : "");
  }
  if (refinement.rms > doubtful_rms * std::sqrt(views[0].binning)) {
    log.warn(
        "the rings stray by {:.2g} pixel from the fit; check the pixel sizes, {}and whether the "
        "detector needs a spline",
        refinement.rms, options.no_tilt ? "no_tilt, " : "");
  }
}

}  // namespace beamcl::calibrate
