#pragma once

#include <algorithm>
#include <cmath>

#include "beamcl/settings.hpp"

namespace beamcl::beamline {

// In bins, between the outermost places with half the peak. NaN if the profile does not fall so
// far.
inline double width_at_half(const Numbers& profile) {
  const double half = std::ranges::max(profile) / 2;
  const auto is_high = [&](double value) { return value >= half; };
  const auto first = std::ranges::find_if(profile, is_high),
             last = std::find_if(profile.rbegin(), profile.rend(), is_high).base() - 1;
  if (first == profile.begin() || last + 1 == profile.end()) return NAN;
  return static_cast<double>(last - first) + (*first - half) / (*first - first[-1]) +
         (*last - half) / (*last - last[1]);
}

}  // namespace beamcl::beamline
