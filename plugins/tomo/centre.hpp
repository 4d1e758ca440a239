#pragma once

#include "tomo/problem.hpp"

namespace beamcl::tomo {

// The axis's column in the middle row: where views match the mirror images of their opposites. It
// looks at rows all over the detector, whichever are chosen. Where nothing matches it warns and
// gives the detector's middle, or for half-acquisition throws DataError.
double find_centre(const Problem& problem, const Exposures& exposures, const Log& log);

}  // namespace beamcl::tomo
