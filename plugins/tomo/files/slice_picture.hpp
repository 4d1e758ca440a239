// The picture of a result, gathered while its slices pass.
#pragma once

#include "tomo/problem.hpp"

namespace beamcl::tomo {

// Of a volume, three planes through its middle; of a few rows, the middle one; of a sweep, each
// centre.
class SlicePicture {
 public:
  // The problem must outlive it.
  explicit SlicePicture(const Problem& problem) : problem_(problem) {}

  void take(Range rows, const Array& images);
  std::string png(const Result& result) const;

 private:
  void take_tried(std::size_t number, const Array& image);

  const Problem& problem_;
  // Each has its title.
  std::vector<std::pair<std::string, Array>> panels_;
  // The middle row and the middle column of each slice.
  std::array<std::vector<float>, 2> sections_;
  // Of the part of a large slice that a sweep shows.
  Shape corner_;
};

}  // namespace beamcl::tomo
