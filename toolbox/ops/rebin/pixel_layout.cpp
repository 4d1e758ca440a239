#include "ops/rebin/pixel_layout.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

#include "base/avx2_dispatch.hpp"
#include "base/parallel.hpp"

namespace beamcl {
namespace {

void include(BinAxis& axis, double low, double high) {
  axis.low = std::min(axis.low, low);
  axis.high = std::max(axis.high, high);
}

void include_angles(BinAxis& axis, double low, double high, double lowest_angle) {
  const double shift = full_turn * std::floor((low - lowest_angle) / full_turn);
  const bool wraps = high - shift > lowest_angle + full_turn;
  include(axis, wraps ? lowest_angle : low - shift,
          wraps ? lowest_angle + full_turn : high - shift);
}

}  // namespace

// The sign of the area would not find the jump: a mirrored detector reverses it everywhere.
void Footprints::unwrap(Footprint& pixel) {
  auto& y = pixel.y;
  for (std::size_t k = 0; k < 4; ++k) {
    if (std::isnan(y[k])) y[k] = y[(k + 2) % 4];
  }
  // The largest gap between the corners' angles is the side that the pixel does not cover.
  std::array<double, 4> sorted = y;
  std::sort(sorted.begin(), sorted.end());
  double gap = sorted[0] + full_turn - sorted[3];
  double start = sorted[0];
  for (std::size_t k = 1; k < 4; ++k) {
    if (sorted[k] - sorted[k - 1] <= gap) continue;
    gap = sorted[k] - sorted[k - 1];
    start = sorted[k];
  }
  pixel.surrounds_origin = gap < full_turn / 2 - 1e-9;
  if (pixel.surrounds_origin) start = 0;
  for (double& angle : y) angle += angle < start ? full_turn : 0;
}

BinAxis x_extent_of(const PixelLayout& layout, const Array& mask) {
  const Footprints footprints(layout);
  if (!footprints.has_corners()) return extent_of(layout, mask).x;
  const std::size_t columns = mask.shape()[1];
  BinAxis whole{infinity, -infinity};
  std::mutex mutex;
  parallel_for(mask.shape()[0], [&](Range rows) {
    // For each column, so that the loop is vectorised.
    std::vector<double> lows(columns, infinity);
    std::vector<double> highs(columns, -infinity);
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      const std::uint8_t* masked = &mask.values<std::uint8_t>()[row * columns];
      with_avx2([=, low = lows.data(), high = highs.data()] {
        for (std::size_t i = 0; i < columns; ++i) {
          const auto x = footprints.as_stored(row, i).x;
          // 0 only if the pixel is used and finite.
          const double gate = masked[i] + 0 * ((x[0] + x[1]) + (x[2] + x[3]));
          low[i] = std::min(low[i], gate == 0 ? lowest(x) : infinity);
          high[i] = std::max(high[i], gate == 0 ? highest(x) : -infinity);
        }
      });
    }
    const std::lock_guard lock(mutex);
    include(whole, std::ranges::min(lows), std::ranges::max(highs));
  });
  return whole;
}

BinGrid extent_of(const PixelLayout& layout, const Array& mask, double lowest_angle) {
  const Footprints footprints(layout);
  const std::size_t columns = mask.shape()[1];
  const auto masked = mask.values<std::uint8_t>();
  const BinAxis nothing{infinity, -infinity};
  BinGrid whole{nothing, nothing};
  std::mutex mutex;
  parallel_for(mask.shape()[0], [&](Range rows) {
    BinAxis x = nothing;
    BinAxis y = nothing;
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        if (masked[row * columns + column]) continue;
        const Footprint pixel = footprints.at(row, column);
        if (!is_finite(pixel)) continue;
        include(x, lowest(pixel.x), highest(pixel.x));
        const double low = lowest(pixel.y);
        const double high = pixel.surrounds_origin ? low + 2 * full_turn : highest(pixel.y);
        if (low >= y.low && high <= y.high) continue;
        layout.y_is_angle ? include_angles(y, low, high, lowest_angle) : include(y, low, high);
      }
    }
    const std::lock_guard lock(mutex);
    include(whole.x, x.low, x.high);
    include(*whole.y, y.low, y.high);
  });
  return whole;
}

}  // namespace beamcl
