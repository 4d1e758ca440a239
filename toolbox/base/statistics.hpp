#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace beamcl {

// The value that this share of the others lies below. There must be one.
template <class T>
T quantile(std::vector<T> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

// Of an even number, the upper of the middle two.
template <class T>
T median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace beamcl
