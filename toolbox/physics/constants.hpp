#pragma once

namespace beamcl {

// The wavelength of a photon of 1 keV, in metres.
inline constexpr double metre_kev = 1.2398419843320026e-9;
inline constexpr double joules_per_kev = 1.602176634e-16;
inline constexpr double degrees_per_radian = 57.29577951308232;

}  // namespace beamcl
