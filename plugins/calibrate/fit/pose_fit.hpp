// Fitting a pose to what has been seen of the rings.
#pragma once

#include "calibrate/fit/least_squares.hpp"
#include "calibrate/pattern.hpp"

namespace beamcl::calibrate {

inline constexpr std::size_t pose_parameters = 5;

// The parameters are the centre over the detector's `diagonal`, the slope over the distance, and
// the distance's logarithm. The last hardly changes the rings' shapes, so the fit has no curved
// valley.
inline Pose moved(const Pose& pose, std::span<const double> by, double diagonal) {
  const double stretch = std::exp(std::clamp(by[4], -7.0, 7.0));
  return {pose.centre + diagonal * Place(by[0], by[1]),
          stretch * (pose.slope + Place(by[2], by[3]) * pose.distance / diagonal),
          stretch * pose.distance};
}

// The angle of the same ring, at `stretch` times the wavelength.
inline double at_other_wavelength(double angle, double stretch) {
  return 2 * std::asin(std::clamp(stretch * std::sin(angle / 2), 0.0, 1.0));
}

}  // namespace beamcl::calibrate
