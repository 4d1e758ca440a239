#pragma once

#include <vector>

#include "base/partition.hpp"
#include "ops/rebin/pixel_layout.hpp"

namespace beamcl {

// Smaller fractions of a pixel are rounding errors.
inline constexpr double least_fraction = 1e-9;

// The part of one pixel's area that is in one bin.
struct PixelFraction {
  std::uint32_t pixel;
  std::uint32_t bin;
  float fraction;
};

// Finds the bins that a pixel overlaps. What lies outside the grid is left out.
class PixelSplitter {
 public:
  static constexpr std::size_t most_columns = 64;

  PixelSplitter(const BinGrid& grid, bool y_is_angle);

  // Appends to `shares` those of up to most_columns pixels of a row, numbered from `first_pixel`.
  // `masked` starts at the first of them.
  void split(const Footprints& footprints, std::size_t row, Range columns,
             const std::uint8_t* masked, std::uint32_t first_pixel);

  std::vector<PixelFraction> shares;

 private:
  void split_along_x(Footprints footprints, std::size_t row, Range columns,
                     const std::uint8_t* masked, std::uint32_t first_pixel);
  void split_pixel(const Footprint& given, std::uint32_t pixel);
  // These work in units of bins, from the grid's corner.
  void split_into_rows(Footprint footprint);
  void split_row(const Footprint& footprint, std::size_t row, double bottom, double top);
  void split_polygon(const Footprint& footprint, std::size_t row, double bottom, double top,
                     double weight);
  void add(std::size_t row, std::size_t column, double fraction);

  BinGrid grid_;
  double x_scale_;
  double y_scale_;
  // In bins; 0 unless y is an angle.
  double turn_;
  std::uint32_t pixel_ = 0;
};

}  // namespace beamcl
