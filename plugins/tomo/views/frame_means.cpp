#include "tomo/views/frame_means.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"

namespace beamcl::tomo {
namespace {

// A zinger stands above the other values by so many standard deviations, and by this share of the
// beam.
constexpr double zinger_deviations = 8;
constexpr double least_zinger_share = 0.02;
constexpr std::size_t sampled_pixels = 4001;

struct PixelSums {
  // Of all but the highest value.
  double mean_of_rest(double count) const { return (sum - highest) / (count - 1); }
  double variance_of_rest(double count) const {
    return count < 3 ? 0
                     : (squares - highest * highest - (sum - highest) * mean_of_rest(count)) /
                           (count - 2);
  }

  double sum = 0;
  double squares = 0;
  double highest = -HUGE_VAL;
};

template <class ValueAt>
double sampled_quantile(std::size_t pixels, double share, const ValueAt& value_at) {
  Numbers values;
  for (std::size_t i = 0; i < pixels; i += ceil_div(pixels, sampled_pixels) | 1U) {
    if (const double value = value_at(i); std::isfinite(value)) values.push_back(value);
  }
  return values.empty() ? 0 : quantile(values, share);
}

// The mean, with the brightest hundredth of the pixels cut down.
template <class ValueAt>
double level_of(std::size_t pixels, const ValueAt& value_at) {
  const double top = sampled_quantile(pixels, 0.99, value_at);
  double sum = 0, count = 1e-300;
  for (std::size_t i = 0; i < pixels; i += ceil_div(pixels, sampled_pixels) | 1U) {
    if (!std::isfinite(value_at(i))) continue;
    sum += std::min(value_at(i), top);
    ++count;
  }
  return sum / count;
}

// Few frames tell a pixel's own noise poorly, so the usual pixel's is its floor.
FrameMeans means_of(const std::vector<PixelSums>& all, double count, double beam) {
  const auto usual = [&](const auto& value_of) {
    return sampled_quantile(all.size(), 0.75, [&](std::size_t i) { return value_of(all[i]); });
  };
  const double level = std::abs(usual([&](const PixelSums& own) { return own.sum / count; }));
  const double variance = usual([&](const PixelSums& own) {
    return (own.squares - own.sum * own.sum / count) / (count - 1);
  });
  Numbers means(all.size());
  parallel_pieces(all.size(), 16384, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const double rest = all[i].mean_of_rest(count), excess = all[i].highest - rest;
      const double noise =
          std::max(all[i].variance_of_rest(count), variance * std::max(1.0, rest / level));
      const bool is_zinger = count > 1 &&
                             excess > least_zinger_share * std::max(std::abs(rest), beam) &&
                             excess * excess > zinger_deviations * zinger_deviations * noise;
      means[i] = is_zinger ? rest : all[i].sum / count;
    }
  });
  return {std::move(means), {}, std::sqrt(std::max(variance, 0.0))};
}

}  // namespace

FrameMeans mean_without_zingers(const FrameSource& stack, double beam) {
  const std::size_t rows = stack.shape()[0], pixels = element_count(stack.shape());
  std::vector<PixelSums> sums(pixels);
  Numbers levels;
  const std::size_t at_once = std::max<std::size_t>((64 << 20) / (rows * stack.row_bytes()), 1);
  for (const Range frames : pieces({0, stack.count()}, at_once)) {
    Array band(stack.dtype(), {frames.count, pixels});
    read_bands(stack, frames, {0, rows}, band.data());
    with_element_type(band.dtype(), [&]<class T>(T) {
      const T* const values = band.values<T>().data();
      parallel_pieces(pixels, 4096, [&](Range part) {
        for (std::size_t frame = 0; frame < frames.count; ++frame) {
          for (std::size_t i = part.first; i < part.end(); ++i) {
            const double value = std::real(values[frame * pixels + i]);
            sums[i] = {sums[i].sum + value, sums[i].squares + value * value,
                       std::max(sums[i].highest, value)};
          }
        }
      });
      for (std::size_t frame = 0; frame < frames.count; ++frame) {
        levels.push_back(level_of(pixels, [&](std::size_t i) -> double {
          return std::real(values[frame * pixels + i]);
        }));
      }
    });
  }
  FrameMeans means = means_of(sums, static_cast<double>(stack.count()), beam);
  means.levels = levels;
  return means;
}

}  // namespace beamcl::tomo
