// What free space does to a plane wave, without the phase of the distance itself. A field is
// propagated by multiplying its spectrum by one of these.
#pragma once

#include <algorithm>
#include <complex>
#include <numbers>

#include "base/double_double.hpp"

namespace beamcl {

// Fresnel's approximation, exp(-i pi wavelength distance f^2). It separates, so in two dimensions
// it is a row's factor times a column's. The frequency f is in cycles a unit of length.
inline std::complex<double> paraxial_transfer(double wavelength_times_distance, double f) {
  return std::polar(1.0, -std::numbers::pi * wavelength_times_distance * f * f);
}

// The angular spectrum, exp(2 pi i distance (cos a - 1) / wavelength), of a wave at the angle a to
// the axis. sin^2 a = wavelength^2 (fx^2 + fy^2), and must be below 1.
inline std::complex<double> exact_transfer(double distance_in_wavelengths, double sine_squared) {
  return phasor({distance_in_wavelengths * excess(-sine_squared)});
}

// 1 up to `whole`, falling smoothly to 0 at `none`.
inline double fade(double distance, double whole, double none) {
  if (distance <= whole) return 1;
  const double rest = std::max((none - distance) / (none - whole), 0.0);
  return rest * rest * rest * (10 - rest * (15 - 6 * rest));
}

}  // namespace beamcl
