// The rings' places, measured on the pixels themselves once the pose is nearly right.
#pragma once

#include "calibrate/pattern.hpp"

namespace beamcl::calibrate {

// The middle of a short stretch of one ring.
struct RingPoint {
  Place place;
  std::size_t ring;
  // Across the ring, in pixels.
  double error;
};

// Rings that blend with a neighbour are left out, if enough others remain.
std::vector<RingPoint> measure_rings(const Pattern& pattern, const Pose& pose,
                                     const Numbers& angles, double binning);

}  // namespace beamcl::calibrate
