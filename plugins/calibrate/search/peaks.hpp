// The crests of rings and the tops of spots, found with no knowledge of the geometry.
#pragma once

#include "calibrate/pattern.hpp"

namespace beamcl::calibrate {

struct Peak {
  Place place;
  // A unit vector along a crest, or 0 for a spot.
  Place tangent;
};

struct Peaks {
  // The pixels that were binned along each axis. The search's tolerances go with it.
  double binning = 1;
  std::vector<Peak> all;
  // Of the crests and spots, in pixels.
  double length = 0;
};

// At each binning that the image allows, the most promising first.
std::vector<Peaks> find_peaks(const Pattern& pattern);

// Up to `most`, evenly through the list.
template <class T>
std::vector<T> some_of(const std::vector<T>& all, std::size_t most) {
  if (all.size() <= most) return all;
  std::vector<T> some;
  for (std::size_t i = 0; i < most; ++i) some.push_back(all[(2 * i + 1) * all.size() / (2 * most)]);
  return some;
}

}  // namespace beamcl::calibrate
