#pragma once

#include "tomo/problem.hpp"
#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

// One for each plane of a scan.
using Planes = std::vector<CalibratedViews>;

// Bins the scan, and combines its flats and darks. It leaves out flats without beam and darks with
// it, and finds the dead pixels.
Planes calibrate(const Problem& problem, const Scan& scan, const Log& log);

// Views that were taken without beam give way to the nearest with it. It reads one row of each.
CalibratedViews with_lit_views(CalibratedViews views, const Log& log);

}  // namespace beamcl::tomo
