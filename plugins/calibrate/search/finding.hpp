// From an image to a pose that is right within a pixel, or to the reason why there is none.
#pragma once

#include "base/text.hpp"
#include "calibrate/calibrants.hpp"
#include "calibrate/search/indexing.hpp"
#include "calibrate/search/pose_search.hpp"

namespace beamcl::calibrate {

struct Search {
  PoseSearch& scorer;
  const Calibrant& calibrant;
  double wavelength;
  bool frees_wavelength;
  // These two in pixels.
  std::optional<Pose> guess;
  std::optional<double> guessed_height;
  // False stops the search.
  std::function<bool()> go_on;
};

struct Finding {
  Indexing indexing;
  double binning = 1;
  // The wide search's best.
  double search_score = 0;
};

// Nothing if it was stopped. Throws DataError unless the rings are the calibrant's, in one way
// only.
std::optional<Finding> find_pose(const Pattern& pattern, const Search& search, const Log& log);

}  // namespace beamcl::calibrate
