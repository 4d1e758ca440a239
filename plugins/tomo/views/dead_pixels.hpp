#pragma once

#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

// Clears the gain of pixels that answer the beam far less or far more than their neighbours do. A
// row that is dead as a whole is replaced by the nearest live one.
CalibratedViews without_dead_pixels(CalibratedViews views);

// The flat less the dark that a twentieth of the pixels exceed.
double bright_beam(const Calibration& calibration);

}  // namespace beamcl::tomo
