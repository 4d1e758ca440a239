// Where an image's pixels lie in a plane, and a grid of bins in that plane.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "beamcl/array.hpp"

namespace beamcl {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double full_turn = 2 * std::numbers::pi;

// Equal bins, each without its upper edge.
struct BinAxis {
  double low = 0;
  double high = 1;
  std::size_t count = 1;

  double width() const { return (high - low) / static_cast<double>(count); }
  double at(double bins) const { return low + bins * width(); }
};

// Bin (row, column) spans one bin of y and one of x. Without a y axis, one row takes every y.
struct BinGrid {
  BinAxis x;
  std::optional<BinAxis> y;

  std::size_t count() const { return x.count * (y ? y->count : 1); }
};

// One pixel's corners, in order around it. A box runs from corner 0 to corner 2, and may be a
// point.
struct Footprint {
  std::array<double, 4> x;
  std::array<double, 4> y;
  bool is_box = false;
  // It holds the origin of the angle y: the corners tell how it spreads in x, and it spreads evenly
  // over every angle.
  bool surrounds_origin = false;
};

inline double lowest(const std::array<double, 4>& values) {
  return std::min(std::min(values[0], values[1]), std::min(values[2], values[3]));
}

inline double highest(const std::array<double, 4>& values) {
  return std::max(std::max(values[0], values[1]), std::max(values[2], values[3]));
}

// A pixel that is not falls in no bin.
inline bool is_finite(const Footprint& pixel) {
  const auto& x = pixel.x;
  const auto& y = pixel.y;
  return std::isfinite((x[0] + x[1]) + (x[2] + x[3]) + (y[0] + y[1]) + (y[2] + y[3]));
}

struct PixelLayout {
  enum class Form {
    // (rows + 1, columns + 1, 2): x and y of each corner. An angle at its origin is NaN.
    corners,
    // (rows, columns, 4): the lowest x and y, then the highest.
    boxes,
    // (rows, columns, 2)
    points
  };

  Form form;
  Array values;
  // Then y is in radians, and the same after a full turn.
  bool y_is_angle = false;
};

// Reads a layout pixel by pixel. Angles come without a jump inside any one pixel.
class Footprints {
 public:
  explicit Footprints(const PixelLayout& layout)
      : form_(layout.form),
        y_is_angle_(layout.y_is_angle),
        values_(layout.values.values<double>().data()),
        row_length_(layout.values.shape()[1]) {}

  Footprint at(std::size_t row, std::size_t column) const {
    const std::size_t index = row * row_length_ + column;
    if (form_ != PixelLayout::Form::corners) {
      const bool is_point = form_ == PixelLayout::Form::points;
      const double* low = values_ + (is_point ? 2 : 4) * index;
      const double* high = is_point ? low : low + 2;
      return {{low[0], low[0], high[0], high[0]}, {low[1], high[1], high[1], low[1]}, true};
    }
    Footprint pixel = as_stored(row, column);
    if (!is_plain(pixel)) unwrap(pixel);
    return pixel;
  }

  bool has_corners() const { return form_ == PixelLayout::Form::corners; }
  // With corners: the same without a branch, if is_plain holds.
  Footprint as_stored(std::size_t row, std::size_t column) const {
    const double* above = values_ + 2 * (row * row_length_ + column);
    return between(above, above + 2 * row_length_);
  }
  bool is_plain(const Footprint& stored) const {
    const auto& y = stored.y;
    return !y_is_angle_ | (std::abs(y[0] - y[2]) + std::abs(y[1] - y[3]) < 1);
  }

 private:
  static Footprint between(const double* above, const double* below) {
    return {{above[0], below[0], below[2], above[2]}, {above[1], below[1], below[3], above[3]}};
  }
  static void unwrap(Footprint& pixel);

  PixelLayout::Form form_;
  bool y_is_angle_;
  const double* values_;
  std::size_t row_length_;
};

// The extremes over the pixels that `mask` (uint8) leaves, as one bin; low > high if there are
// none. Angles are taken from `lowest_angle` to a turn further.
BinGrid extent_of(const PixelLayout& layout, const Array& mask, double lowest_angle = 0);
// Its x alone, which is quicker.
BinAxis x_extent_of(const PixelLayout& layout, const Array& mask);

}  // namespace beamcl
