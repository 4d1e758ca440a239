// The sparse matrix from pixels to bins, cut up so that a device reads each frame once, in order.
//
// The image is cut into tiles. A segment is up to 32 pixels of one tile that fall in one bin,
// padded to a multiple of 4. A bin is the sum of its segments.
#pragma once

#include "base/partition.hpp"
#include "ops/rebin/pixel_layout.hpp"

namespace beamcl {

struct Tiling {
  static constexpr std::size_t rows = 16;
  static constexpr std::size_t columns = 64;
  static constexpr std::size_t pixels = rows * columns;

  explicit Tiling(const Shape& image)
      : down(ceil_div(image[0], rows)), across(ceil_div(image[1], columns)) {}

  std::size_t count() const { return down * across; }

  std::size_t down;
  std::size_t across;
};

// A float32 image as whole tiles, one after another, with zeros beyond its edges.
Array in_tiles(const Array& image);

// Each `..._starts` is uint32, with one more element than there are ranges.
struct RebinMatrix {
  // Leaves out the pixels where `mask` (uint8) is not zero.
  RebinMatrix(const PixelLayout& layout, const Array& mask, const BinGrid& grid);

  std::size_t segments() const { return segment_bins.size(); }

  // Into the segments.
  Array tile_starts;
  // Into `places` and `fractions`, in fours.
  Array segment_starts;
  Array segment_bins;
  // uint16: a pixel's index in its tile.
  Array places;
  Array fractions;
  // Into `bin_segments`.
  Array bin_starts;
  Array bin_segments;
};

}  // namespace beamcl
