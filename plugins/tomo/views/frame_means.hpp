// The mean of flats or darks, without zingers.
#pragma once

#include "base/frames/frame_source.hpp"
#include "beamcl/settings.hpp"

namespace beamcl::tomo {

struct FrameMeans {
  // Each pixel's mean, without its highest value if that stands far above the others.
  Numbers pixels;
  // Each frame's brightness.
  Numbers levels;
  // The usual pixel's standard deviation; 0 for one frame.
  double noise = 0;
};

// For darks, `beam` is the flats' level.
FrameMeans mean_without_zingers(const FrameSource& stack, double beam = 0);

}  // namespace beamcl::tomo
