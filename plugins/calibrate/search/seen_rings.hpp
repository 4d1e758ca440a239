// The rings that the peaks form, before they have their indices.
#pragma once

#include "calibrate/search/peaks.hpp"

namespace beamcl::calibrate {

struct SeenRing {
  // A few along it, each from the mean of several peaks.
  std::vector<Place> places;
  std::size_t peaks = 0;
  // 1 for a clear ring, and less for a fragment.
  double weight = 1;
};

// From the inside outwards. The pose must have the rings' shapes right, but not their angles.
std::vector<SeenRing> gather_rings(const Pattern& pattern, const Peaks& peaks, const Pose& pose);

}  // namespace beamcl::calibrate
