// An image on its way to a mask.
#pragma once

#include <cstdint>
#include <vector>

#include "base/parallel.hpp"

namespace beamcl::mask {

// Why a pixel is masked, as the output "reasons" numbers it.
enum Reason : std::uint8_t { none, given, gap, hot_or_dead, shadow, spot };

using Flags = std::vector<std::uint8_t>;

struct Frame {
  // The sums over the squares that reach so far around each pixel.
  std::vector<float> box_sums(const std::vector<float>& image, std::size_t reach) const;
  // Spreads the flags by so many pixels, into those that are `allowed`, or into all if that is
  // empty.
  void spread(Flags& flags, std::size_t steps, const Flags& allowed = {}) const;
  // Pixels keep an earlier reason.
  void mark(const Flags& flags, Reason reason);

  std::size_t rows;
  std::size_t columns;
  std::vector<float> values;
  Flags reasons;
  // The value of one count: the noise's variance over the signal.
  float gain = 1;
};

// Rows and columns of zeros or of one negative value, which are gaps that the detector has not
// flagged.
Flags find_blank_lines(const Frame& frame);
// From the scatter between neighbours.
float estimate_gain(const Frame& frame);
// Single pixels and pairs that stand out from their neighbours.
Flags find_hot_and_dead(const Frame& frame, double threshold);

}  // namespace beamcl::mask
