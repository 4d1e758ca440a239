#include "ptycho/data/bad_pixels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

// Photon noise changes a value of this size within so many frames.
constexpr float least_stuck_value = 3;
constexpr std::uint32_t least_frames = 12;
// A steady pixel is hot at this multiple of its brightest neighbour. Speckles as small as a pixel
// seldom come near that, and they change with the sample.
constexpr double hot_ratio = 6;
// The ratio is higher for a pixel that is not steady, and for a clump, which is judged from further
// out.
constexpr double unsteady_factor = 10;
constexpr double clump_factor = 5;
// A true peak lifts its neighbours over the pixels beyond them.
constexpr double shoulder_ratio = 3;
// Over all frames. Noise cannot give this many photons where there are none.
constexpr double sure_counts = 50;
// Over all frames. No dark speckle or fringe falls from this many photons to none at all.
constexpr double counts_beside_dead = 300;
constexpr std::size_t widest_dead_gap = 40;

class PixelScreen {
 public:
  PixelScreen(const PixelStatistics& statistics, std::size_t columns)
      : of_(statistics),
        columns_(columns),
        rows_(statistics.sums.size() / columns),
        faults_(statistics.sums.size()) {
    for (const float highest : statistics.highest) {
      if (highest > 0) photon_ = std::min<double>(photon_, std::max(highest, 1.0F));
    }
  }

  std::vector<std::uint8_t> faults() {
    find_stuck();
    std::vector<std::uint8_t> with_hot = faults_;
    parallel_pieces(faults_.size(), 1 << 11, [&](Range some) {
      for (std::size_t pixel = some.first; pixel < some.end(); ++pixel) {
        if (is_good(pixel) && is_hot(pixel)) with_hot[pixel] = hot_pixel;
      }
    });
    faults_ = with_hot;
    for (std::size_t row = 0; row < rows_; ++row) find_dead(row * columns_, 1, columns_);
    for (std::size_t column = 0; column < columns_; ++column) find_dead(column, columns_, rows_);
    for (std::size_t row = 0; row < rows_; ++row) extend_dead(row * columns_, 1, columns_);
    for (std::size_t column = 0; column < columns_; ++column) extend_dead(column, columns_, rows_);
    return faults_;
  }

 private:
  bool is_good(std::size_t pixel) const {
    return of_.good[pixel] > 0 && faults_[pixel] == no_fault;
  }
  double mean(std::size_t pixel) const { return of_.sums[pixel] / of_.good[pixel]; }

  void find_stuck() {
    std::size_t varying = 0, stuck = 0;
    for (std::size_t pixel = 0; pixel < faults_.size(); ++pixel) {
      varying += of_.highest[pixel] > of_.lowest[pixel] ? 1 : 0;
      if (of_.good[pixel] < least_frames || of_.highest[pixel] != of_.lowest[pixel] ||
          of_.lowest[pixel] < least_stuck_value)
        continue;
      faults_[pixel] = stuck_pixel;
      ++stuck;
    }
    // The frames are all alike, as in a simulation with no sample and no noise.
    if (stuck > varying) std::ranges::fill(faults_, no_fault);
  }

  struct Ring {
    double median;
    double highest;
  };

  // Of the good pixels at this distance; infinite if there are too few.
  Ring ring_at(std::size_t pixel, std::size_t reach) const {
    std::array<double, 16> means{};
    std::size_t count = 0;
    const std::size_t top = pixel / columns_ - reach, left = pixel % columns_ - reach;
    for (std::size_t down = 0; down <= 2 * reach; ++down) {
      for (std::size_t across = 0; across <= 2 * reach;
           across += down % (2 * reach) == 0 ? 1 : 2 * reach) {
        const std::size_t other = (top + down) * columns_ + left + across;
        if (top + down < rows_ && left + across < columns_ && is_good(other))
          means.at(count++) = mean(other);
      }
    }
    if (count < 3) return {HUGE_VAL, HUGE_VAL};
    std::nth_element(means.begin(), means.begin() + count / 2, means.begin() + count);
    return {means[count / 2], std::ranges::max(means)};
  }

  bool is_hot(std::size_t pixel) const {
    if (of_.sums[pixel] < sure_counts * photon_) return false;
    const Ring near = ring_at(pixel, 1);
    if (mean(pixel) <= hot_ratio * near.median) return false;
    const Ring far = ring_at(pixel, 2);
    const double floor = sure_counts * photon_ / of_.good[pixel];
    const double around = std::min(near.highest, clump_factor * std::max(near.median, far.highest));
    const bool is_steady =
        of_.highest[pixel] - of_.lowest[pixel] < 10 * std::sqrt(mean(pixel) * photon_) + 3 * around;
    if (!(mean(pixel) > hot_ratio * (is_steady ? 1 : unsteady_factor) * around + floor))
      return false;
    // The direct beam may be one pixel wide.
    const bool is_middle =
        std::max(pixel / columns_ + 1 - rows_ / 2, pixel % columns_ + 1 - columns_ / 2) <= 2;
    return !is_middle && near.median < shoulder_ratio * far.median + floor / hot_ratio;
  }

  // Along one row or column.
  void find_dead(std::size_t first, std::size_t step, std::size_t length) {
    std::size_t start = length;
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t pixel = first + i * step;
      if (of_.good[pixel] > 0 && of_.highest[pixel] == 0) continue;
      const bool is_bright = is_good(pixel) && of_.sums[pixel] >= counts_beside_dead * photon_;
      for (std::size_t gap = start; is_bright && gap < i && i - start <= widest_dead_gap; ++gap)
        faults_[first + gap * step] = dead_pixel;
      start = is_bright ? i + 1 : length;
    }
  }

  // A gap between modules goes on where the pattern is too dim to show it.
  void extend_dead(std::size_t first, std::size_t step, std::size_t length) {
    std::size_t dead = 0;
    for (std::size_t pixel = first; pixel < first + length * step; pixel += step) {
      if (is_good(pixel) && of_.highest[pixel] > 0) return;
      dead += faults_[pixel] == dead_pixel ? 1 : 0;
    }
    for (std::size_t pixel = first; dead >= 3 && pixel < first + length * step; pixel += step) {
      if (is_good(pixel)) faults_[pixel] = dead_pixel;
    }
  }

  const PixelStatistics& of_;
  std::size_t columns_;
  std::size_t rows_;
  std::vector<std::uint8_t> faults_;
  // What one photon may count as: no more than the dimmest pixel's highest value.
  double photon_ = HUGE_VAL;
};

}  // namespace

PixelStatistics::PixelStatistics(std::size_t pixels)
    : sums(pixels), good(pixels), lowest(pixels, HUGE_VALF), highest(pixels, -1) {}

void PixelStatistics::add(Range pixels, const float* values) {
  double* const sum = &sums[pixels.first];
  std::uint32_t* const count = &good[pixels.first];
  float *const low = &lowest[pixels.first], *const high = &highest[pixels.first];
  for (std::size_t i = 0; i < pixels.count; ++i) {
    const float value = values[i];
    const std::uint32_t counted = value >= 0 ? 1 : 0;
    sum[i] += value * static_cast<float>(counted);
    count[i] += counted;
  }
  for (std::size_t i = 0; i < pixels.count; ++i) {
    const float value = values[i], if_good = value >= 0 ? value : HUGE_VALF;
    low[i] = if_good < low[i] ? if_good : low[i];
    high[i] = value > high[i] ? value : high[i];
  }
}

void PixelStatistics::subtract(const std::vector<float>& dark) {
  for (std::size_t pixel = 0; pixel < dark.size(); ++pixel) {
    if (!std::isfinite(dark[pixel])) good[pixel] = 0;
    if (good[pixel] == 0) continue;
    sums[pixel] = std::max(sums[pixel] - good[pixel] * double{dark[pixel]}, 0.0);
    for (float* value : {&lowest[pixel], &highest[pixel]})
      *value = std::max(*value - dark[pixel], 0.0F);
  }
}

std::vector<std::uint8_t> find_bad_pixels(const PixelStatistics& statistics, std::size_t columns) {
  return PixelScreen(statistics, columns).faults();
}

}  // namespace beamcl::ptycho
