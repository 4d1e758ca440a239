// Pixels that do not count photons, found from some frames of a scan.
#pragma once

#include <cstdint>
#include <vector>

#include "base/partition.hpp"

namespace beamcl::ptycho {

// For each pixel, over the frames in which it is good.
struct PixelStatistics {
  explicit PixelStatistics(std::size_t pixels);
  // Negative values are left out. Threads may add different pixels at once.
  void add(Range pixels, const float* values);
  // It may be empty.
  void subtract(const std::vector<float>& dark);

  std::vector<double> sums;
  std::vector<std::uint32_t> good;
  std::vector<float> lowest;
  std::vector<float> highest;
};

enum PixelFault : std::uint8_t {
  no_fault,
  // The same value in every frame.
  stuck_pixel,
  // Far brighter than its neighbours, which no diffraction pattern is.
  hot_pixel,
  // Never a count, between pixels that have many.
  dead_pixel
};

// A PixelFault for each pixel.
std::vector<std::uint8_t> find_bad_pixels(const PixelStatistics& statistics, std::size_t columns);

}  // namespace beamcl::ptycho
