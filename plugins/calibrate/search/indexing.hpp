// Which of a calibrant's rings those in the image are.
#pragma once

#include "calibrate/search/seen_rings.hpp"

namespace beamcl::calibrate {

struct Indexing {
  Pose pose;
  // Of the wavelength.
  double stretch = 1;
  // The logarithm of how much likelier the rings are by this than by chance.
  double score = -HUGE_VAL;
  // Likewise for the best that indexes them otherwise.
  double rival_score = -HUGE_VAL;
  double rival_distance = 0;
  std::size_t matched = 0;
  // Clear rings in the image that the calibrant lacks, and its own that the image lacks.
  std::size_t unexplained = 0;
  std::size_t missing = 0;
};

struct IndexingTask {
  const Pattern& pattern;
  const std::vector<SeenRing>& rings;
  double binning;
  // By which the rings were gathered.
  Pose pose;
  bool frees_wavelength;
  // In pixels, to the detector's plane.
  std::optional<double> guessed_height;
};

// `angles` are the calibrant's.
Indexing index_rings(const IndexingTask& task, const Numbers& angles);
// The index of the nearest.
std::size_t nearest_ring(const Numbers& angles, double angle);

}  // namespace beamcl::calibrate
