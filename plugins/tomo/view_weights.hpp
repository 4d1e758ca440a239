#pragma once

#include "base/text.hpp"

namespace beamcl::tomo {

struct Direction {
  // From the first of the arc that the views cover.
  double angle;
  // Those that share it.
  std::vector<std::size_t> views;
};

// The distinct angles modulo `period`, in order, starting after the widest gap.
std::vector<Direction> directions_of(const std::vector<double>& angles, double period);
// Whether the gap from the last of them back to the first is more than a step of the scan.
bool has_missing_wedge(const std::vector<Direction>& directions, double period);

// Each view's angular interval: half the gaps to its neighbours, shared among equal angles.
// The views beside a missing wedge do not stand in for it.
std::vector<double> view_weights(const std::vector<Direction>& directions, double period);

}  // namespace beamcl::tomo
