#include "ops/rebin/pixel_splitter.hpp"

#include <utility>

#include "base/avx2_dispatch.hpp"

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
  // Uncut.
  explicit Band(const Footprint& pixel) {
    for (std::size_t k = 0; k < 4; ++k) {
      set_edge(k, pixel.x[k], pixel.x[(k + 1) % 4], pixel.y[(k + 1) % 4] - pixel.y[k]);
    }
  }

  Band(const Footprint& pixel, double bottom, double top) {
    for (std::size_t k = 0; k < 4; ++k) {
      const std::size_t next = (k + 1) % 4;
      const double from_y = std::clamp(pixel.y[k], bottom, top);
      const double to_y = std::clamp(pixel.y[next], bottom, top);
      double from_x = pixel.x[k];
      double to_x = pixel.x[next];
      if (from_y != to_y && (from_y != pixel.y[k] || to_y != pixel.y[next])) {
        const double slope = (to_x - from_x) / (pixel.y[next] - pixel.y[k]);
        from_x += slope * (from_y - pixel.y[k]);
        to_x += slope * (to_y - pixel.y[next]);
      }
      set_edge(k, from_x, to_x, to_y - from_y);
    }
  }

  double area() const {
    const double origin = left_[0];
    double twice = 0;
    for (std::size_t k = 0; k < 4; ++k)
      twice += rise_[k] * ((left_[k] - origin) + (right_[k] - origin));
    return twice / 2;
  }

  double area_right_of(double x) const {
    double area = 0;
    for (std::size_t k = 0; k < 4; ++k) {
      const double beyond = right_[k] - std::min(std::max(x, left_[k]), right_[k]);
      area += rise_[k] * (beyond * beyond * half_over_run_[k] + std::max(left_[k] - x, 0.0));
    }
    return area;
  }

 private:
  void set_edge(std::size_t k, double from_x, double to_x, double rise) {
    rise_[k] = rise;
    left_[k] = std::min(from_x, to_x);
    right_[k] = std::max(from_x, to_x);
    half_over_run_[k] = 0.5 / std::max(right_[k] - left_[k], 1e-100);
  }

  std::array<double, 4> left_{};
  std::array<double, 4> right_{};
  std::array<double, 4> rise_{};
  std::array<double, 4> half_over_run_{};
};

constexpr double unbounded = 1e300;

double area_of(const Footprint& pixel) {
  const auto& x = pixel.x;
  const auto& y = pixel.y;
  return std::abs((x[2] - x[0]) * (y[3] - y[1]) - (x[3] - x[1]) * (y[2] - y[0])) / 2;
}

// Around the origin the outline may cross itself, so each column's area counts as positive.
double area_by_columns(const Footprint& pixel, std::size_t count) {
  const Band whole(pixel);
  const Range columns = bins_touched(lowest(pixel.x), highest(pixel.x), count);
  double area = 0;
  double before = whole.area();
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

void PixelSplitter::split(const Footprints& footprints, std::size_t row, Range columns,
                          const std::uint8_t* masked, std::uint32_t first_pixel) {
  if (!grid_.y && footprints.has_corners()) {
    return with_avx2([&] { split_along_x(footprints, row, columns, masked, first_pixel); });
  }
  for (std::uint32_t i = 0; i < columns.count; ++i) {
    if (!masked[i]) split_pixel(footprints.at(row, columns.first + i), first_pixel + i);
  }
}

// Nearly every pixel lies in three bins at most, and those are split side by side in vectors.
void PixelSplitter::split_along_x(const Footprints footprints, std::size_t row, Range columns,
                                  const std::uint8_t* masked, std::uint32_t first_pixel) {
  // -1 for the others.
  std::array<double, most_columns> first_bins;
  std::array<std::array<double, most_columns>, 3> fractions;
  const auto bins = static_cast<double>(grid_.x.count);
  for (std::size_t i = 0; i < columns.count; ++i) {
    Footprint pixel = footprints.as_stored(row, columns.first + i);
    for (double& x : pixel.x) x = (x - grid_.x.low) * x_scale_;
    const double edge = std::floor(lowest(pixel.x));
    const double area = area_of(pixel);
    const Band band(pixel);
    const std::array rests{band.area(), band.area_right_of(edge + 1), band.area_right_of(edge + 2)};
    const double scale = 1 / area;
    fractions[0][i] = std::abs(rests[0] - rests[1]) * scale;
    fractions[1][i] = std::abs(rests[1] - rests[2]) * scale;
    fractions[2][i] = std::abs(rests[2]) * scale;
    const bool is_usual = footprints.is_plain(pixel) & (area > 0) & (area < infinity) &
                          (edge >= 0) & (edge + 3 <= bins) & (highest(pixel.x) <= edge + 3);
    first_bins[i] = is_usual ? edge : -1;
  }
  // Each share is written, and then counted or not: a branch would be mispredicted.
  std::array<PixelFraction, 3 * most_columns> found;
  PixelFraction* end = found.data();
  const auto flush = [&] {
    shares.insert(shares.end(), found.data(), std::exchange(end, found.data()));
  };
  for (std::uint32_t i = 0; i < columns.count; ++i) {
    if (masked[i]) continue;
    if (first_bins[i] < 0) {
      flush();
      split_pixel(footprints.at(row, columns.first + i), first_pixel + i);
      continue;
    }
    for (std::uint32_t bin = 0; bin < 3; ++bin) {
      *end = {first_pixel + i, static_cast<std::uint32_t>(first_bins[i]) + bin,
              static_cast<float>(fractions[bin][i])};
      end += fractions[bin][i] >= least_fraction;
    }
  }
  flush();
}

void PixelSplitter::split_pixel(const Footprint& given, std::uint32_t pixel) {
  if (!is_finite(given)) return;
  pixel_ = pixel;
  const auto in_bins = [](const std::array<double, 4>& at, double low, double scale) {
    return std::array{(at[0] - low) * scale, (at[1] - low) * scale, (at[2] - low) * scale,
                      (at[3] - low) * scale};
  };
  const Footprint footprint{in_bins(given.x, grid_.x.low, x_scale_),
                            in_bins(given.y, grid_.y ? grid_.y->low : 0, y_scale_), given.is_box,
                            given.surrounds_origin};
  if (!grid_.y) return split_row(footprint, 0, -unbounded, unbounded);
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
  const bool is_uncut = lowest(footprint.y) >= bottom && highest(footprint.y) <= top;
  if (is_uncut && left >= first_edge && right <= first_edge + 1) {
    return add(row, columns.first, weight);
  }

  const double area =
      footprint.surrounds_origin ? area_by_columns(footprint, grid_.x.count) : area_of(footprint);
  if (area == 0) return;
  const double scale = weight / area;
  const Band band = is_uncut ? Band(footprint) : Band(footprint, bottom, top);
  double before = left >= first_edge ? band.area() : band.area_right_of(first_edge);
  for (std::size_t column = columns.first; column < columns.end(); ++column) {
    const auto edge = static_cast<double>(column + 1);
    const double rest = edge < right ? band.area_right_of(edge) : 0;
    add(row, column, std::abs(before - rest) * scale);
    before = rest;
  }
}

void PixelSplitter::add(std::size_t row, std::size_t column, double fraction) {
  if (fraction < least_fraction) return;
  PixelFraction& share = shares.emplace_back();
  share.pixel = pixel_;
  share.bin = static_cast<std::uint32_t>(row * grid_.x.count + column);
  share.fraction = static_cast<float>(fraction);
}

}  // namespace beamcl
