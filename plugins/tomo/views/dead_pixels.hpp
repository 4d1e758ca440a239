#pragma once

#include "base/text.hpp"
#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

// Clears the gain of pixels that answer the beam far less or far more than their neighbours do, or
// not at all. A row that is dead as a whole is replaced by the nearest live one. `noise` is the
// standard deviation of a dark.
CalibratedViews without_dead_pixels(CalibratedViews views, double noise, const Log& log);

// The flat less the dark that a twentieth of the pixels exceed.
double bright_beam(const Calibration& calibration);

}  // namespace beamcl::tomo
