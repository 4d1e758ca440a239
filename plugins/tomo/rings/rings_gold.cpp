#include <cmath>
#include <numeric>

#include "ops/fft/host_fft.hpp"
#include "tomo/rings/stripes.hpp"

namespace beamcl::tomo {
namespace {

using Line = std::vector<double>;
// A sinogram as [column][view], unless it has been transposed.
using Lines = std::vector<Line>;

Lines transposed(const Lines& lines) {
  Lines result(lines[0].size(), Line(lines.size()));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (std::size_t j = 0; j < result.size(); ++j) result[j][i] = lines[i][j];
  }
  return result;
}

double mean_without_ends(const Line& line, std::size_t dropped) {
  const auto kept = std::span(line).subspan(dropped, line.size() - 2 * dropped);
  return std::accumulate(kept.begin(), kept.end(), 0.0) / static_cast<double>(kept.size());
}

void bridge_dead_columns(const Options& options, Lines& columns) {
  Line roughness;
  for (const Line& column : columns) {
    double& sum = roughness.emplace_back();
    for (std::int64_t view = 0; view < std::ssize(column); ++view) {
      double excess = 0;
      for (int i = -5; i < 5; ++i)
        excess += column[mirrored(view + i, column.size())] - column[view];
      sum += std::abs(excess) / 10;
    }
  }
  const auto anchors = dead_column_anchors(roughness, options);
  for (int i = 0; i < std::ssize(columns); ++i) {
    const auto [left, right] = anchors[i];
    for (std::size_t view = 0; left != right && view < columns[i].size(); ++view) {
      columns[i][view] =
          std::lerp(columns[left][view], columns[right][view], 1.0 * (i - left) / (right - left));
    }
  }
}

// Sorts each column and takes medians across columns. These replace every column, or if `is_wide`
// only the stripes, while the others are scaled to them.
void equalise_sorted(const Options& options, bool is_wide, Lines& columns) {
  const std::size_t views = columns[0].size();
  Lines sorted = columns;
  for (Line& column : sorted) std::ranges::sort(column);
  Lines medians = transposed(sorted);
  for (Line& rank : medians)
    rank = running_median(rank, is_wide ? options.ring_wide_size : options.ring_size);
  medians = transposed(medians);
  Line factors(columns.size());
  for (std::size_t i = 0; is_wide && i < columns.size(); ++i) {
    const double usual = mean_without_ends(medians[i], dropped_ranks(views));
    factors[i] = usual == 0 ? 1 : mean_without_ends(sorted[i], dropped_ranks(views)) / usual;
  }
  if (is_wide) factors = wide_stripe_factors(factors, options);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<std::size_t> order(views);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t view) { return columns[i][view]; });
    for (std::size_t rank = 0; rank < views; ++rank) {
      columns[i][order[rank]] = factors[i] == 0 ? medians[i][rank] : sorted[i][rank] / factors[i];
    }
  }
}

double wavelet_tap(bool is_high, std::size_t i) {
  return is_high ? (i % 2 == 0 ? -1 : 1) * wavelet_taps[wavelet_taps.size() - 1 - i]
                 : wavelet_taps[i];
}

Lines analysed(const Lines& lines, bool is_high) {
  Lines bands(lines.size(), Line(wavelet_band_length(lines[0].size())));
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::int64_t k = 0; k < std::ssize(bands[0]); ++k) {
      for (int i = 0; i < std::ssize(wavelet_taps); ++i) {
        bands[line][k] +=
            wavelet_tap(is_high, i) * lines[line][mirrored(2 * k + 1 - i, lines[0].size())];
      }
    }
  }
  return bands;
}

Lines synthesised(const Lines& low, const Lines& high, std::size_t length) {
  Lines lines(low.size(), Line(length));
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::size_t n = 0; n < length; ++n) {
      for (std::size_t i = 1 - n % 2; i < wavelet_taps.size(); i += 2) {
        const std::size_t k = (n + i - 1) / 2;
        lines[line][n] +=
            wavelet_tap(false, i) * low[line][k] + wavelet_tap(true, i) * high[line][k];
      }
    }
  }
  return lines;
}

// Münch's filter: 1 - exp(-k^2 / (2 sigma^2)) along the views, in each level's band of stripes.
Lines wavelet_filtered(const Lines& columns, std::size_t levels, double sigma) {
  if (levels == 0) return columns;
  const Lines smooth = transposed(analysed(columns, false));
  Lines stripes = transposed(analysed(smooth, true));
  const HostFft fft({smooth.size()});
  for (Line& column : stripes) {
    std::vector<Complex> values(column.begin(), column.end());
    fft.forward(values);
    for (std::size_t k = 0; k < values.size(); ++k) {
      values[k] *=
          1 -
          std::exp(-std::pow(static_cast<double>(std::min(k, values.size() - k)) / sigma, 2) / 2);
    }
    fft.inverse(values);
    for (std::size_t k = 0; k < values.size(); ++k) column[k] = values[k].real();
  }
  const Lines coarse = wavelet_filtered(transposed(analysed(smooth, false)), levels - 1, sigma);
  const Lines cleaned =
      transposed(synthesised(transposed(coarse), transposed(stripes), columns.size()));
  return synthesised(cleaned, analysed(columns, true), columns[0].size());
}

}  // namespace

void remove_rings_gold(const Options& options, std::size_t columns, std::vector<double>& sinogram) {
  Lines lines(columns, Line(sinogram.size() / columns));
  for (std::size_t i = 0; i < sinogram.size(); ++i) lines[i % columns][i / columns] = sinogram[i];
  if (options.rings == Rings::vo) {
    bridge_dead_columns(options, lines);
    equalise_sorted(options, true, lines);
  }
  if (precedes_logarithm(options.rings)) equalise_sorted(options, false, lines);
  if (options.rings == Rings::wavelet)
    lines = wavelet_filtered(lines, options.ring_levels, options.ring_sigma);
  Line offsets(columns);
  if (options.rings == Rings::titarenko) {
    for (std::size_t i = 0; i < columns; ++i) offsets[i] = mean_without_ends(lines[i], 0);
    offsets = titarenko_offsets(offsets, options.ring_alpha);
  }
  for (std::size_t i = 0; i < sinogram.size(); ++i)
    sinogram[i] = lines[i % columns][i / columns] + offsets[i % columns];
}

}  // namespace beamcl::tomo
