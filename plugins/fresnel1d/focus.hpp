// Finds where the gain is highest.
#pragma once

#include "fresnel1d/simulation.hpp"

namespace beamcl::fresnel1d {

struct Focus {
  double position = NAN;
  double fwhm = NAN;
  double gain = NAN;
};

// Scans again, farther or finer, until the planes resolve a maximum. Where the file gives no range
// and the first scan missed, `seen` becomes the one that found it.
Focus find_focus(const Beamline& beamline, Observation& seen,
                 const std::function<Observation(const Steps&)>& observe);

}  // namespace beamcl::fresnel1d
