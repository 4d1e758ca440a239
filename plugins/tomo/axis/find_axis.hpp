#pragma once

#include "tomo/axis/rotation_axis.hpp"
#include "tomo/problem.hpp"
#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

// Frames with fewer rows show no tilt.
constexpr std::size_t least_rows_for_tilt = 24;

// The centre and the tilt, as given or as found. Where no centre is found it warns and gives the
// detector's middle, or for half-acquisition throws DataError.
RotationAxis find_axis(const Problem& problem, const CalibratedViews& views, const Log& log);

// To the digits that are printed, so that giving those as options leads to the same result.
void round_and_report(const Problem& problem, RotationAxis& axis, const Log& log);

}  // namespace beamcl::tomo
