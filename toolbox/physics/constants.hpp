#pragma once

#include <cmath>

namespace beamcl {

// The wavelength of a photon of 1 keV, in metres.
inline constexpr double metre_kev = 1.2398419843320026e-9;
inline constexpr double joules_per_kev = 1.602176634e-16;
inline constexpr double degrees_per_radian = 57.29577951308232;

inline constexpr double angstrom = 1e-10;
// The electron's mass, in keV.
inline constexpr double electron_kev = 510.99895;

inline double sinc(double x) {
  return x == 0 ? 1 : std::sin(x) / x;
}

// In metres, with relativity.
inline double electron_wavelength(double kilovolts) {
  return metre_kev / std::sqrt(kilovolts * (kilovolts + 2 * electron_kev));
}

inline double electron_kilovolts(double wavelength) {
  return std::hypot(electron_kev, metre_kev / wavelength) - electron_kev;
}

}  // namespace beamcl
