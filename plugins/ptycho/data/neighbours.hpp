// Small questions about a scan's positions and counts.
#pragma once

#include <cmath>

#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

inline double distance_between(const RowColumn& a, const RowColumn& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1]);
}

// Up to `count`, the nearest first. Frames less than `least_distance` away are passed over.
std::vector<std::size_t> nearest_frames(const std::vector<RowColumn>& positions, std::size_t frame,
                                        std::size_t count, double least_distance = 0);
// Up to `count` around the middle of the scan, the nearest first.
std::vector<std::size_t> middle_frames(const std::vector<RowColumn>& positions, std::size_t count);

// Half of the sum lies in values up to this one.
double level_of_median_photon(Numbers values);

}  // namespace beamcl::ptycho
