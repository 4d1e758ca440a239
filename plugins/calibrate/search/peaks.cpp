#include "calibrate/search/peaks.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace beamcl::calibrate {
namespace {

constexpr std::size_t most_binned_pixels = 6'000'000;
constexpr std::size_t least_binned_side = 20;
constexpr std::size_t most_binning = 16;
// The noise is judged in tiles, and a cell keeps its strongest peak.
constexpr std::size_t noise_tile = 48;
constexpr std::size_t cell_side = 3;
constexpr std::size_t most_peaks = 30000;
// A crest's bend over the median bend along crests. For noise that is about 4.7 deviations.
constexpr float least_bend = 12;
// That median for the root of Poisson's counts, which holds where most pixels have none.
constexpr float bend_of_counting = 0.008F;
// Of a spot, the lesser bend over the greater.
constexpr float round_enough = 0.35F;

struct Plane {
  float& at(std::size_t row, std::size_t column) { return values[row * columns + column]; }

  std::size_t rows;
  std::size_t columns;
  std::vector<float> values = std::vector<float>(rows * columns);
};

// The root evens out the noise of counting.
Plane binned_root(const Pattern& pattern, std::size_t binning, float least) {
  Plane root{pattern.rows() / binning, pattern.columns() / binning};
  const auto area = static_cast<float>(binning * binning);
  const auto offset = static_cast<float>(0.375 * pattern.quantum());
  parallel_each(root.rows, [&](std::size_t row) {
    const float* first = &pattern.values()[row * binning * pattern.columns()];
    for (std::size_t column = 0; column < root.columns; ++column, first += binning) {
      float sum = 0, count = 0;
      for (std::size_t down = 0; down < binning; ++down) {
        for (const float value : std::span(first + down * pattern.columns(), binning)) {
          sum += std::isnan(value) ? 0 : value - least;
          count += std::isnan(value) ? 0 : 1;
        }
      }
      root.at(row, column) =
          2 * count > area ? std::sqrt(std::max(sum * area / count, 0.0F) + offset) : NAN;
    }
  });
  return root;
}

// By a binomial of 1.2 pixels. It steps over lone invalid pixels, and is NaN beside more.
Plane smoothed_along(const Plane& given, bool along_rows) {
  constexpr std::array<float, 7> weights{1, 6, 15, 20, 15, 6, 1};
  Plane smooth{given.rows, given.columns, std::vector<float>(given.values.size(), NAN)};
  const std::size_t step = along_rows ? 1 : given.columns;
  const std::size_t top = along_rows ? 0 : 3, left = along_rows ? 3 : 0;
  parallel_each(given.rows - 2 * top, [&](std::size_t index) {
    for (std::size_t i = (index + top) * given.columns + left;
         i < (index + top + 1) * given.columns - left; ++i) {
      float sum = 0, weight = 0;
      for (std::size_t k = 0; k < weights.size(); ++k) {
        const float value = given.values[i + k * step - 3 * step];
        sum += std::isnan(value) ? 0 : weights[k] * value;
        weight += std::isnan(value) ? 0 : weights[k];
      }
      smooth.values[i] = weight > 43 ? sum / weight : NAN;
    }
  });
  return smooth;
}

// The parabola through a pixel and its neighbours.
struct Summit {
  Summit(const float* here, std::ptrdiff_t pitch)
      : slope((here[pitch] - here[-pitch]) / 2, (here[1] - here[-1]) / 2),
        down(2 * *here - here[pitch] - here[-pitch]),
        across(2 * *here - here[1] - here[-1]),
        mixed((here[pitch - 1] + here[1 - pitch] - here[pitch + 1] - here[-pitch - 1]) / 4),
        spread(std::sqrt((down - across) * (down - across) / 4 + mixed * mixed)) {}

  float greater_bend() const { return (down + across) / 2 + spread; }
  float lesser_bend() const { return (down + across) / 2 - spread; }
  Place normal() const { return std::polar(1.0, std::atan2(2.0 * mixed, down - across) / 2); }

  Place slope;
  float down, across, mixed, spread;
};

void add_peaks_of_tile(Plane& smooth, std::array<Range, 2> tile, float least_noise,
                       std::vector<Peak>& peaks) {
  const auto pitch = static_cast<std::ptrdiff_t>(smooth.columns);
  std::vector<float> bends;
  for (std::size_t row = tile[0].first; row < tile[0].end(); row += 2) {
    for (std::size_t column = tile[1].first; column < tile[1].end(); column += 2) {
      const Summit summit(&smooth.at(row, column), pitch);
      const float bend = std::min(std::abs(summit.greater_bend()), std::abs(summit.lesser_bend()));
      if (!std::isnan(summit.spread)) bends.push_back(bend + 1e-5F * smooth.at(row, column));
    }
  }
  if (bends.size() < 16) return;
  std::ranges::nth_element(bends, bends.begin() + std::ssize(bends) / 2);
  const float threshold = least_bend * std::max(bends[bends.size() / 2], least_noise);
  const std::size_t cells_across = ceil_div(tile[1].count, cell_side);
  std::map<std::size_t, std::pair<float, Peak>> of_cells;
  for (std::size_t row = tile[0].first; row < tile[0].end(); ++row) {
    for (std::size_t column = tile[1].first; column < tile[1].end(); ++column) {
      const Summit summit(&smooth.at(row, column), pitch);
      const float bend = summit.greater_bend();
      // Neither an edge nor the flank of a spot has its top so near.
      if (!(bend > threshold && length_of(summit.slope) < 0.75 * bend &&
            summit.lesser_bend() > -0.5 * bend))
        continue;
      const Place normal = summit.normal(), tangent = normal * Place(0, 1);
      const bool is_spot = summit.lesser_bend() > round_enough * bend;
      const Place to_top =
          normal * (dot(summit.slope, normal) / bend) +
          tangent * (is_spot ? dot(summit.slope, tangent) / summit.lesser_bend() : 0);
      if (length_of(to_top) > 0.75) continue;
      auto& kept = of_cells[(row - tile[0].first) / cell_side * cells_across +
                            (column - tile[1].first) / cell_side];
      if (bend > kept.first)
        kept = {bend,
                {Place(static_cast<double>(row), static_cast<double>(column)) + to_top,
                 is_spot ? 0 : tangent}};
    }
  }
  for (const auto& [cell, kept] : of_cells) peaks.push_back(kept.second);
}

Peaks peaks_at(const Pattern& pattern, std::size_t binning, float least) {
  Plane smooth = smoothed_along(smoothed_along(binned_root(pattern, binning, least), true), false);
  const auto bands = pieces({1, smooth.rows - 2}, noise_tile);
  std::vector<std::vector<Peak>> of_bands(bands.size());
  parallel_each(bands.size(), [&](std::size_t band) {
    for (const Range columns : pieces({1, smooth.columns - 2}, noise_tile))
      add_peaks_of_tile(smooth, {bands[band], columns},
                        bend_of_counting * static_cast<float>(std::sqrt(pattern.quantum())),
                        of_bands[band]);
  });
  Peaks peaks{static_cast<double>(binning)};
  for (const std::vector<Peak>& band : of_bands) {
    for (const auto& [binned, tangent] : band) {
      const Place pixel = (binned + Place(0.5, 0.5)) * peaks.binning - Place(0.5, 0.5);
      const Place along = pattern.in_plane(tangent);
      peaks.all.push_back(
          {pattern.place_of(pixel.real(), pixel.imag()), along / (length_of(along) + 1e-300)});
      // Noise gives more spots than crests.
      peaks.length += peaks.binning * cell_side * (tangent == 0.0 ? 0.3 : 1);
    }
  }
  peaks.all = some_of(peaks.all, most_peaks);
  return peaks;
}

// A background may have been taken off.
float least_value_of(const Pattern& pattern) {
  std::vector<float> some{0};
  for (std::size_t i = 0; i < pattern.values().size(); i += 37) {
    if (!std::isnan(pattern.values()[i])) some.push_back(pattern.values()[i]);
  }
  const auto low = some.begin() + std::ssize(some) / 200;
  std::ranges::nth_element(some, low);
  return 2 * std::min(*low, 0.0F);
}

}  // namespace

std::vector<Peaks> find_peaks(const Pattern& pattern) {
  const float least = least_value_of(pattern);
  std::vector<Peaks> all;
  for (std::size_t binning = 1;
       binning <= most_binning &&
       std::min(pattern.rows(), pattern.columns()) / binning >= least_binned_side;
       binning *= 2) {
    if (pattern.values().size() <= most_binned_pixels * binning * binning)
      all.push_back(peaks_at(pattern, binning, least));
  }
  // A finer one parts more rings, so it goes first unless it sees far less.
  std::ranges::stable_sort(all, std::greater(), [](const Peaks& peaks) {
    return peaks.length / std::sqrt(peaks.binning);
  });
  return all;
}

}  // namespace beamcl::calibrate
