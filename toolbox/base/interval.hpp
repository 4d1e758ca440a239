#pragma once

#include <algorithm>
#include <limits>

namespace beamcl {

// Empty until it includes a value.
struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) { include({value, value}); }
  void include(const Interval& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  double width() const { return high - low; }
  // From -1 to 1.
  double at(double place) const { return (low + high) / 2 + place * width() / 2; }
  double farthest_from(const Interval& other) const {
    return std::max(high - other.low, other.high - low);
  }
};

}  // namespace beamcl
