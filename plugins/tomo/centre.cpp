#include "tomo/centre.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/parallel.hpp"
#include "tomo/view_weights.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t most_pairs = 12;
constexpr std::size_t most_bands = 8;
constexpr std::size_t most_band_rows = 8;
// Unrelated views differ by 1.
constexpr double worst_match = 0.6;
// Of the beam's bright part. Pixels with less, as behind slits, hold mostly noise.
constexpr float least_beam = 0.05F;

// A view between two measured ones, or just beyond them.
struct Blend {
  std::size_t first;
  std::size_t second;
  double share_of_second;
};

Blend blend_at(const Direction& first, const Direction& second, double angle) {
  return {first.views[0], second.views[0], (angle - first.angle) / (second.angle - first.angle)};
}

using Opposites = std::array<Blend, 2>;

std::vector<Opposites> opposite_views(const std::vector<Direction>& directions) {
  constexpr double half_turn = std::numbers::pi;
  const auto from = [&](double angle) {
    return std::clamp(std::ranges::lower_bound(directions, angle, {}, &Direction::angle),
                      directions.begin() + 1, directions.end() - 1);
  };
  const double span = directions.back().angle;
  if (span < half_turn) {
    // Both ends are continued to the middle of the gap between them.
    const double gap = half_turn - span;
    return {{blend_at(directions.front(), *from(0.9 * gap), -gap / 2),
             blend_at(directions.back(), *(from(span - 0.9 * gap) - 1), span + gap / 2)}};
  }
  std::vector<Opposites> pairs;
  const std::size_t overlapping = from(span - half_turn) - directions.begin();
  for (std::size_t i = 0; i < overlapping; i += ceil_div(overlapping, most_pairs)) {
    const double opposite = directions[i].angle + half_turn;
    const std::size_t own = directions[i].views[0];
    pairs.push_back(
        {Blend{own, own, 0}, blend_at(*(from(opposite) - 1), *from(opposite), opposite)});
  }
  return pairs;
}

struct Band {
  Range rows;
  Calibration calibration;
};

// Each band's line integrals, averaged over its rows and smoothed against noise and stripes.
// NaN where there is no beam.
std::vector<std::vector<double>> read_profiles(const Problem& problem,
                                               const FrameSource& projections,
                                               const std::vector<Band>& bands, std::size_t view) {
  const std::size_t columns = problem.columns();
  const bool is_whole = projections.block().rows == problem.frame[0];
  const std::optional frame =
      is_whole ? std::optional(ArrayFrames(read_frame(projections, view), "")) : std::nullopt;
  const bool takes_logarithm = !problem.options.line_integrals;
  std::vector<std::vector<double>> profiles;
  for (const Band& band : bands) {
    Tallies ignored;
    const auto values =
        read_normalised(frame ? *frame : projections, {frame ? 0 : view, 1}, band.rows,
                        band.calibration, takes_logarithm ? 1 : 0, ignored);
    std::vector<double> sums(columns);
    std::vector<double> counts(columns);
    for (std::size_t start = 0; start < values.size(); start += columns) {
      for (std::size_t u = 0; u < columns; ++u) {
        if (band.calibration[start + u].gain == 0) continue;
        sums[u] += values[start + u];
        ++counts[u];
      }
    }
    std::vector<double>& profile = profiles.emplace_back(columns, NAN);
    constexpr std::array weights{1, 2, 3, 2, 1};
    for (std::size_t u = 0; u < columns; ++u) {
      double sum = 0;
      double count = 0;
      for (std::size_t i = 0; i < weights.size(); ++i) {
        const std::size_t column = std::clamp<std::size_t>(u + i, 2, columns + 1) - 2;
        sum += weights[i] * sums[column];
        count += weights[i] * counts[column];
      }
      if (counts[u] == 0) continue;
      profile[u] = takes_logarithm ? -std::log(std::max(sum / count, 1e-3)) : sum / count;
    }
  }
  return profiles;
}

Calibration lit_part(Calibration calibration) {
  std::vector<float> beam;
  for (const DarkAndGain& pixel : calibration) beam.push_back(pixel.gain > 0 ? 1 / pixel.gain : 0);
  const auto bright = beam.end() - 1 - static_cast<std::ptrdiff_t>(beam.size() / 20);
  std::ranges::nth_element(beam, bright);
  for (DarkAndGain& pixel : calibration) {
    if (pixel.gain * *bright * least_beam > 1) pixel.gain = 0;
  }
  return calibration;
}

struct MirrorPair {
  std::array<std::vector<double>, 2> profiles;
  // Twice this row's centre, less twice the middle row's.
  std::int64_t offset;
};

std::vector<MirrorPair> read_pairs(const Problem& problem, const Exposures& exposures,
                                   const std::vector<Opposites>& views) {
  const std::size_t height = problem.frame[0];
  const Calibration all = lit_part(calibrate(exposures, {0, height}));
  std::vector<Band> bands;
  for (std::size_t i = 0, count = std::min(height, most_bands); i < count; ++i) {
    const Range part = even_part(height, count, i);
    const std::size_t rows = std::min(part.count, most_band_rows);
    const std::size_t first = part.first + (part.count - rows) / 2;
    const DarkAndGain* own = &all[first * problem.columns()];
    bands.push_back({{first, rows}, {own, own + rows * problem.columns()}});
  }
  std::vector<MirrorPair> pairs(views.size() * bands.size());
  parallel_each(2 * views.size(), [&](std::size_t task) {
    const Blend& blend = views[task / 2][task % 2];
    auto first = read_profiles(problem, *exposures.projections, bands, blend.first);
    const auto second = read_profiles(problem, *exposures.projections, bands, blend.second);
    for (std::size_t i = 0; i < bands.size(); ++i) {
      for (std::size_t u = 0; u < problem.columns(); ++u)
        first[i][u] = std::lerp(first[i][u], second[i][u], blend.share_of_second);
      pairs[task / 2 * bands.size() + i].profiles.at(task % 2) = first[i];
    }
  });
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Range rows = bands[i % bands.size()].rows;
    pairs[i].offset =
        std::llround(problem.options.center_slope *
                     (static_cast<double>(rows.first + rows.end()) - static_cast<double>(height)));
  }
  return pairs;
}

struct Mismatch {
  // The variance of the differences where the views overlap, over the sum of their own variances.
  double cost;
  double samples;
};

Mismatch mismatch(const std::vector<MirrorPair>& pairs, std::int64_t twice_centre,
                  std::size_t least_overlap) {
  double shared = 0;
  double own = 1e-12;
  double samples = 0;
  for (const auto& [profiles, offset] : pairs) {
    const std::int64_t mirror = twice_centre + offset;
    const auto last = std::min(mirror, static_cast<std::int64_t>(profiles[0].size()) - 1);
    double sum_a = 0;
    double sum_b = 0;
    double products = 0;
    double squares = 0;
    double count = 0;
    for (std::int64_t u = mirror - last; u <= last; ++u) {
      const double a = profiles[0][u];
      const double b = profiles[1][mirror - u];
      if (std::isnan(a + b)) continue;
      sum_a += a;
      sum_b += b;
      products += a * b;
      squares += a * a + b * b;
      ++count;
    }
    if (count < static_cast<double>(least_overlap)) continue;
    shared += 2 * (products - sum_a * sum_b / count);
    own += squares - (sum_a * sum_a + sum_b * sum_b) / count;
    samples += count;
  }
  return {1 - shared / own, samples};
}

struct Estimate {
  double centre;
  double doubt;
};

// Empty if nothing matches.
std::optional<Estimate> best_centre(const std::vector<MirrorPair>& pairs, std::size_t columns,
                                    std::size_t least_overlap) {
  if (columns < least_overlap + 1) return std::nullopt;
  std::vector<Mismatch> all(2 * (columns - least_overlap) + 1);
  parallel_pieces(all.size(), 64, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i)
      all[i] = mismatch(pairs, static_cast<std::int64_t>(least_overlap - 1 + i), least_overlap);
  });
  const auto best = std::ranges::min_element(all, {}, &Mismatch::cost);
  if (best->cost > worst_match || best == all.begin() || best + 1 == all.end() ||
      best[-1].samples * best[1].samples == 0) {
    return std::nullopt;
  }
  // Noise could have put the minimum anywhere in this valley. Smoothing ties 4 samples together.
  const double rim = best->cost * (1 + 2 * std::sqrt(2 * 4 / best->samples));
  auto first = best;
  auto last = best;
  while (first > all.begin() && first[-1].cost < rim) --first;
  while (last + 1 < all.end() && last[1].cost < rim) ++last;
  const auto width = static_cast<double>(last - first);
  const double before = best[-1].cost - best->cost;
  const double after = best[1].cost - best->cost;
  const double place = width > 4 ? static_cast<double>(first - all.begin()) + width / 2
                                 : static_cast<double>(best - all.begin()) +
                                       (before - after) / (2 * (before + after));
  return Estimate{(static_cast<double>(least_overlap - 1) + place) / 2, width / 4};
}

}  // namespace

double find_centre(const Problem& problem, const Exposures& exposures, const Log& log) {
  const std::size_t columns = problem.columns();
  const double middle = static_cast<double>(columns - 1) / 2;
  const auto directions = directions_of(problem.angles, 2 * std::numbers::pi);
  const bool is_full_turn = !has_missing_wedge(directions, 2 * std::numbers::pi);
  std::optional<Estimate> centre;
  if (!has_missing_wedge(directions, std::numbers::pi)) {
    centre = best_centre(read_pairs(problem, exposures, opposite_views(directions)), columns,
                         std::max<std::size_t>(columns / (is_full_turn ? 50 : 4), 12));
  }
  if (!centre) {
    const char* failure = "cannot find the axis: no view matches the mirror image of its opposite";
    if (problem.options.half_acquisition) fail<DataError>("{}; set --center", failure);
    log.warn("{}. Taking the detector's middle, {:g}; set --center", failure, middle);
    return middle;
  }
  // To a hundredth, so that the figure as printed gives the same result.
  const double rounded = std::round(100 * centre->centre) / 100;
  log.info("found the axis at column {:.2f}", rounded);
  if (centre->doubt > 1.5) {
    log.warn("the views show too little to place the axis better than {:.0f} columns; set --center",
             centre->doubt);
  }
  return rounded;
}

}  // namespace beamcl::tomo
