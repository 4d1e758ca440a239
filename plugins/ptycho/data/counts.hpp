// From detector values to the counts that the model must match.
#pragma once

#include "base/partition.hpp"
#include "physics/pixel_validity.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

class Counts {
 public:
  static constexpr float masked = -1;

  Counts(const Problem& problem, const Array& frames) : problem_(problem), frames_(frames) {}

  // Corrected counts of some pixels of a held frame, in the detector's order. Bad ones are
  // `masked`.
  void read(std::size_t frame, Range pixels, float* counts) const;

 private:
  const Problem& problem_;
  const Array& frames_;
};

struct Summary {
  // Over the frames in which a pixel is good; zero if there is none.
  std::vector<double> mean_frame;
  double total = 0;
  std::size_t masked_samples = 0;
  std::vector<std::size_t> empty_frames;
};

// Over all processes. Throws DataError if there are no counts at all, and warns of empty frames.
Summary summarise(const Problem& problem, const Counts& counts);

}  // namespace beamcl::ptycho
