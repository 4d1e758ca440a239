#include "tomo/axis/centre.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "tomo/views/dead_pixels.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t most_pairs = 12;
constexpr std::size_t most_bands = 8;
constexpr std::size_t most_band_rows = 8;
// Unrelated views differ by 1.
constexpr double worst_match = 0.6;
// Of the beam's bright part. Pixels with less, as behind slits, hold mostly noise.
constexpr double least_beam = 0.05;
// From a good view to a bad one, the change is so many times the usual, and this share of the view.
constexpr double jump_factor = 4;
constexpr double least_jump = 0.3;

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

std::vector<Range> bands_of(std::size_t height) {
  std::vector<Range> bands;
  for (std::size_t i = 0, count = std::min(height, most_bands); i < count; ++i) {
    const Range part = even_part(height, count, i);
    const std::size_t rows = std::min(part.count, most_band_rows);
    bands.push_back({part.first + (part.count - rows) / 2, rows});
  }
  return bands;
}

// Each band's line integrals, averaged over its rows and smoothed against noise and stripes.
// NaN where there is no beam.
std::vector<Numbers> read_profiles(const Problem& problem, const CalibratedViews& views,
                                   std::size_t view) {
  const FrameSource& projections = *views.frames;
  const std::size_t columns = problem.columns();
  const bool is_whole = projections.block().rows == problem.frame[0];
  const Array frame = is_whole ? read_frame(projections, view) : Array();
  const bool takes_logarithm = !problem.options.line_integrals;
  std::vector<Numbers> profiles;
  for (const Range band : bands_of(problem.frame[0])) {
    Array raw = is_whole ? rows_of(frame, band) : Array(projections.dtype(), {band.count, columns});
    if (!is_whole) projections.read_band({view, 1}, band, raw.data());
    std::vector<double> sums(columns);
    std::vector<double> counts(columns);
    for (std::size_t row = band.first; row < band.end(); ++row) {
      Numbers line = to_vector<double>(slice(raw, row - band.first));
      Tallies ignored;
      views.normalise(view, row, line, ignored);
      for (std::size_t u = 0; u < columns; ++u) {
        if (views.groups[0][row * columns + u].gain == 0 || std::isnan(line[u])) continue;
        sums[u] += line[u];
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

// The standard deviation of first - weight x second, within each band.
double spread_of(const std::vector<Numbers>& first, double weight,
                 const std::vector<Numbers>& second) {
  double squares = 0, samples = 1e-300;
  for (std::size_t band = 0; band < first.size(); ++band) {
    double sum = 0, count = 1e-300;
    for (std::size_t u = 0; u < first[band].size(); ++u) {
      const double value = first[band][u] - weight * (weight == 0 ? 0 : second[band][u]);
      if (std::isnan(value)) continue;
      sum += value;
      squares += value * value;
      ++count;
    }
    squares -= sum * sum / count;
    samples += count;
  }
  return samples < 1 ? HUGE_VAL : std::sqrt(std::max(squares, 0.0) / samples);
}

// The directions lead inward from one end.
std::size_t count_bad_views(const Problem& problem, const CalibratedViews& views,
                            const std::vector<Direction>& directions) {
  std::vector<std::vector<Numbers>> profiles(directions.size());
  parallel_each(profiles.size(), [&](std::size_t i) {
    profiles[i] = read_profiles(problem, views, directions[i].views[0]);
  });
  Numbers changes, steps;
  for (std::size_t i = 1; i < profiles.size(); ++i) {
    changes.push_back(spread_of(profiles[i], 1, profiles[i - 1]));
    steps.push_back(std::abs(directions[i].angle - directions[i - 1].angle));
  }
  const double usual = std::min(quantile(changes, 0.3), changes.back());
  for (std::size_t i = changes.size(); i > 0; --i) {
    const double allowed = jump_factor * std::max(usual, 0.5 * changes.back()) *
                           std::max(1.0, steps[i - 1] / median(steps));
    if (changes[i - 1] > std::max(allowed, least_jump * spread_of(profiles.back(), 0, {})))
      return i;
  }
  return 0;
}

struct MirrorPair {
  std::array<std::vector<double>, 2> profiles;
  // Twice this row's centre, less twice the middle row's.
  std::int64_t offset;
};

std::vector<MirrorPair> read_pairs(const Problem& problem, const CalibratedViews& source,
                                   const std::vector<Opposites>& views) {
  const std::size_t height = problem.frame[0];
  const std::vector<Range> bands = bands_of(height);
  std::vector<MirrorPair> pairs(views.size() * bands.size());
  parallel_each(2 * views.size(), [&](std::size_t task) {
    const Blend& blend = views[task / 2][task % 2];
    auto first = read_profiles(problem, source, blend.first);
    const auto second = read_profiles(problem, source, blend.second);
    for (std::size_t i = 0; i < bands.size(); ++i) {
      for (std::size_t u = 0; u < problem.columns(); ++u)
        first[i][u] = std::lerp(first[i][u], second[i][u], blend.share_of_second);
      pairs[task / 2 * bands.size() + i].profiles.at(task % 2) = first[i];
    }
  });
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Range rows = bands[i % bands.size()];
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

// The mismatches are for centres that rise by halves. Empty if none is a minimum below `worst`.
std::optional<CentreEstimate> lowest_of(const std::vector<Mismatch>& all, std::int64_t twice_first,
                                        double worst) {
  const auto best = std::ranges::min_element(all, {}, &Mismatch::cost);
  if (best->cost > worst || best == all.begin() || best + 1 == all.end() ||
      best[-1].samples * best[1].samples < 1 || !std::isfinite(best[-1].cost + best[1].cost)) {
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
  return CentreEstimate{(static_cast<double>(twice_first) + place) / 2, width / 4};
}

std::optional<CentreEstimate> best_centre(const std::vector<MirrorPair>& pairs, std::size_t columns,
                                          std::size_t least_overlap) {
  if (columns < least_overlap + 1) return std::nullopt;
  std::vector<Mismatch> all(2 * (columns - least_overlap) + 1);
  parallel_pieces(all.size(), 64, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i)
      all[i] = mismatch(pairs, static_cast<std::int64_t>(least_overlap - 1 + i), least_overlap);
  });
  return lowest_of(all, static_cast<std::int64_t>(least_overlap - 1), worst_match);
}

// The mismatch that is left after a smooth curve has been taken off the views' difference, since a
// drifting beam adds such a curve.
Mismatch rough_mismatch(const std::vector<MirrorPair>& pairs, std::int64_t twice_centre,
                        std::size_t columns) {
  const std::size_t reach = std::max<std::size_t>(columns / 12, 4);
  Mismatch total{0, 1e-300};
  for (const auto& [profiles, offset] : pairs) {
    const std::int64_t mirror = twice_centre + offset;
    const auto last = std::min(mirror, static_cast<std::int64_t>(columns) - 1);
    Numbers sums{0};
    for (std::int64_t u = mirror - last; u <= last; ++u) {
      if (const double change = profiles[0][u] - profiles[1][mirror - u]; !std::isnan(change))
        sums.push_back(sums.back() + change);
    }
    for (std::size_t i = reach; i + reach + 1 < sums.size(); ++i) {
      total.cost +=
          std::pow(sums[i + 1] - sums[i] -
                       (sums[i + reach + 1] - sums[i - reach]) / static_cast<double>(2 * reach + 1),
                   2);
      ++total.samples;
    }
  }
  return {total.samples < 12 ? HUGE_VAL : total.cost / total.samples, total.samples};
}

std::optional<CentreEstimate> centre_without_drift(const std::vector<MirrorPair>& pairs,
                                                   double near, std::size_t columns) {
  const std::int64_t reach = 4 + static_cast<std::int64_t>(columns / 10),
                     first = std::llround(2 * near) - reach;
  std::vector<Mismatch> all(2 * reach + 1);
  parallel_each(all.size(), [&](std::size_t i) {
    all[i] = rough_mismatch(pairs, first + static_cast<std::int64_t>(i), columns);
  });
  return lowest_of(all, first, HUGE_VAL);
}

}  // namespace

CalibratedViews lit_part(CalibratedViews views) {
  for (Calibration& calibration : views.groups) {
    const double most_gain = 1 / (least_beam * bright_beam(calibration));
    for (DarkAndGain& pixel : calibration) pixel.gain = pixel.gain > most_gain ? 0 : pixel.gain;
  }
  return views;
}

std::vector<Direction> without_bad_ends(const Problem& problem, const CalibratedViews& views,
                                        std::vector<Direction> directions) {
  const auto looked_at =
      static_cast<std::ptrdiff_t>(std::min(most_bad_views, directions.size() / 6));
  for (int end = 0; end < 2 && looked_at >= 4; ++end) {
    const std::size_t bad =
        count_bad_views(problem, views, {directions.begin(), directions.begin() + looked_at});
    directions.erase(directions.begin(), directions.begin() + static_cast<std::ptrdiff_t>(bad));
    std::ranges::reverse(directions);
  }
  const double first = directions[0].angle;
  for (Direction& direction : directions) direction.angle -= first;
  return directions;
}

std::optional<CentreEstimate> centre_from_bands(const Problem& problem,
                                                const CalibratedViews& views,
                                                const std::vector<Direction>& directions) {
  const std::size_t columns = problem.columns();
  const bool is_full_turn = directions.back().angle > 1.75 * std::numbers::pi;
  const std::size_t least_overlap = std::max<std::size_t>(columns / (is_full_turn ? 50 : 4), 12);
  std::vector<MirrorPair> pairs = read_pairs(problem, views, opposite_views(directions));
  const auto plain = best_centre(pairs, columns, least_overlap);
  const auto steady = plain ? centre_without_drift(pairs, plain->centre, columns) : std::nullopt;
  if (!plain || !steady ||
      std::abs(steady->centre - plain->centre) <= std::max(least_disagreement, steady->doubt))
    return plain;
  return CentreEstimate{steady->centre, std::max(steady->doubt, plain->doubt)};
}

}  // namespace beamcl::tomo
