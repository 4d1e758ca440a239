#include "pixel_splitter.hpp"

#include "partition.hpp"

namespace beamcl {
namespace {

// The bins of unit width that [low, high] touches.
Range bins_touched(double low, double high, std::size_t count) {
  const auto last = static_cast<double>(count - 1);
  if (high < 0 || low >= last + 1) return {};
  const auto first = static_cast<std::int64_t>(std::max(low, 0.0));
  const auto end = static_cast<std::int64_t>(std::min(high, last)) + 1;
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(end - first)};
}

// The part of [low, high] in the bin that starts at `edge`, given that they touch.
double overlap(double low, double high, double edge) {
  return high > low ? (std::min(high, edge + 1) - std::max(low, edge)) / (high - low) : 1;
}

// A polygon's edges, cut to a band of y. By Green's theorem, its signed area to the right of X is
// the sum over the edges of the integral of max(x - X, 0) dy; the cuts add nothing, with dy = 0.
class Band {
 public:
  Band(const Footprint& pixel, double bottom, double top) {
    for (std::size_t k = 0; k < 4; ++k) {
      const std::size_t next = (k + 1) % 4;
      const double from_y = std::clamp(pixel.y[k], bottom, top);
      const double to_y = std::clamp(pixel.y[next], bottom, top);
      double from_x = pixel.x[k];
      double to_x = pixel.x[next];
      rise_[k] = to_y - from_y;
      if (rise_[k] != 0 && (from_y != pixel.y[k] || to_y != pixel.y[next])) {
        const double slope = (to_x - from_x) / (pixel.y[next] - pixel.y[k]);
        from_x += slope * (from_y - pixel.y[k]);
        to_x += slope * (to_y - pixel.y[next]);
      }
      left_[k] = std::min(from_x, to_x);
      right_[k] = std::max(from_x, to_x);
    }
  }

  double area_right_of(double x) const {
    double area = 0;
    for (std::size_t k = 0; k < 4; ++k) {
      const double beyond = right_[k] - std::min(std::max(x, left_[k]), right_[k]);
      const double run = std::max(right_[k] - left_[k], 1e-100);
      area += rise_[k] * (beyond * beyond / (2 * run) + std::max(left_[k] - x, 0.0));
    }
    return area;
  }

 private:
  std::array<double, 4> left_{};
  std::array<double, 4> right_{};
  std::array<double, 4> rise_{};
};

constexpr double unbounded = 1e300;

double area_of(const Footprint& pixel) {
  const auto& x = pixel.x;
  const auto& y = pixel.y;
  return std::abs((x[2] - x[0]) * (y[3] - y[1]) - (x[3] - x[1]) * (y[2] - y[0])) / 2;
}

// Around the origin the outline may cross itself, so each column's area counts as positive.
double area_by_columns(const Footprint& pixel, std::size_t count) {
  const Band whole(pixel, -unbounded, unbounded);
  const Range columns = bins_touched(lowest(pixel.x), highest(pixel.x), count);
  double area = 0;
  double before = whole.area_right_of(lowest(pixel.x));
  for (std::size_t edge = columns.first; edge <= columns.end(); ++edge) {
    const double rest = whole.area_right_of(static_cast<double>(edge));
    area += std::abs(before - rest);
    before = rest;
  }
  return area + std::abs(before);
}

}  // namespace

PixelSplitter::PixelSplitter(const BinGrid& grid, bool y_is_angle)
    : grid_(grid),
      x_scale_(1 / grid.x.width()),
      y_scale_(grid.y ? 1 / grid.y->width() : 1),
      turn_(y_is_angle ? full_turn * y_scale_ : 0) {}

void PixelSplitter::split(Footprint footprint, std::uint32_t pixel) {
  if (!is_finite(footprint)) return;
  pixel_ = pixel;
  for (double& x : footprint.x) x = (x - grid_.x.low) * x_scale_;
  if (!grid_.y) return split_row(footprint, 0, -unbounded, unbounded);

  for (double& y : footprint.y) y = (y - grid_.y->low) * y_scale_;
  if (!footprint.surrounds_origin) return split_into_rows(footprint);
  for (std::size_t row = 0; row < grid_.y->count; ++row) {
    split_polygon(footprint, row, -unbounded, unbounded, 1 / turn_);
  }
}

// An angle meets the grid where it is within the first turn, and again one turn lower.
void PixelSplitter::split_into_rows(Footprint footprint) {
  double shift = turn_ > 0 ? turn_ * std::floor(lowest(footprint.y) / turn_) : 0;
  do {
    for (double& y : footprint.y) y -= shift;
    const Range rows = bins_touched(lowest(footprint.y), highest(footprint.y), grid_.y->count);
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      split_row(footprint, row, static_cast<double>(row), static_cast<double>(row + 1));
    }
    shift = turn_;
  } while (turn_ > 0 && highest(footprint.y) > turn_);
}

void PixelSplitter::split_row(const Footprint& footprint, std::size_t row, double bottom,
                              double top) {
  if (!footprint.is_box) return split_polygon(footprint, row, bottom, top, 1);
  const double height = grid_.y ? overlap(footprint.y[0], footprint.y[2], bottom) : 1;
  const Range columns = bins_touched(footprint.x[0], footprint.x[2], grid_.x.count);
  for (std::size_t column = columns.first; column < columns.end(); ++column) {
    add(row, column, height * overlap(footprint.x[0], footprint.x[2], static_cast<double>(column)));
  }
}

void PixelSplitter::split_polygon(const Footprint& footprint, std::size_t row, double bottom,
                                  double top, double weight) {
  const double left = lowest(footprint.x);
  const double right = highest(footprint.x);
  const Range columns = bins_touched(left, right, grid_.x.count);
  if (columns.count == 0) return;
  const auto first_edge = static_cast<double>(columns.first);
  if (left >= first_edge && right <= first_edge + 1 && lowest(footprint.y) >= bottom &&
      highest(footprint.y) <= top) {
    return add(row, columns.first, weight);
  }

  const double area =
      footprint.surrounds_origin ? area_by_columns(footprint, grid_.x.count) : area_of(footprint);
  if (area == 0) return;
  const Band band(footprint, bottom, top);
  double before = band.area_right_of(std::max(first_edge, left));
  for (std::size_t column = columns.first; column < columns.end(); ++column) {
    const auto edge = static_cast<double>(column + 1);
    const double rest = edge < right ? band.area_right_of(edge) : 0;
    add(row, column, std::abs(before - rest) * weight / area);
    before = rest;
  }
}

void PixelSplitter::add(std::size_t row, std::size_t column, double fraction) {
  if (fraction < least_fraction) return;
  shares.push_back({pixel_, static_cast<std::uint32_t>(row * grid_.x.count + column),
                    static_cast<float>(fraction)});
}

}  // namespace beamcl
