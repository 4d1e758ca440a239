// Projections, with the darks and flats that turn them into transmission.
#pragma once

#include "base/frames/frame_views.hpp"

namespace beamcl::tomo {

// transmission = (raw - dark) gain. The gain is 0 at a dead pixel.
struct DarkAndGain {
  float dark = 0;
  float gain = 1;
};
using Calibration = std::vector<DarkAndGain>;

// Beyond this a value is taken for damage: sums of such would overflow.
constexpr double largest_value = 1e20;
constexpr double least_transmission = 1e-6;
// An unknown sample lies on the line between the nearest known ones in its row, if both are within
// this reach. If only one is, it takes that value from close by.
constexpr std::size_t fill_reach = 32;
constexpr std::size_t one_sided_reach = 2;

// A store with deeper blocks than this is read by rows, not by frames.
constexpr std::size_t deepest_frame_block = 16;

struct Tallies {
  Tallies& operator+=(const Tallies& more);

  // Samples that were not finite, or came from a dead pixel.
  std::uint64_t unknown = 0;
  // Those below the least transmission.
  std::uint64_t opaque = 0;
  // The unknown ones that took their neighbours' values.
  std::uint64_t filled = 0;
  std::uint64_t zingers = 0;
};

struct CalibratedViews {
  // Frames that need no correction.
  static CalibratedViews as_they_are(SharedFrames frames);

  CalibratedViews of_rows(const std::vector<std::size_t>& rows) const;
  CalibratedViews of_views(const std::vector<std::size_t>& views) const;

  // Gold: corrects one row in place. What is unknown and cannot be filled becomes NaN.
  void normalise(std::size_t view, std::size_t row, std::span<double> line, Tallies& tallies) const;
  // Gold: (views, rows, columns), with air where that gives NaN.
  std::vector<double> read(Range views, Range rows, bool are_intensities, Tallies& tallies) const;

  SharedFrames frames;
  // One for each group of flats, in the order of time.
  std::vector<Calibration> groups;
  // With several groups: each view's place among them, such as 0.25 for a quarter of the way from
  // the first to the second.
  std::vector<float> places;
};

}  // namespace beamcl::tomo
