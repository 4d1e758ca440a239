#include "tomo/axis/mirror_match.hpp"

#include <numbers>

#include "base/parallel.hpp"
#include "tomo/axis/detail_pyramid.hpp"

namespace beamcl::tomo {
namespace {

// In standard deviations of what chance gives.
constexpr double least_significance = 5;
// Of a pixel: how well even views without noise place the axis.
constexpr double least_doubt = 0.07;
constexpr double doubt_of_motion = 0.04;
// A tilt counts if it moves the frame's edge by this share of a pixel, and lowers the mismatch by
// more than noise could, by this share, and by this much.
constexpr double least_lean = 0.3;
constexpr double least_gain_share = 0.08;
constexpr double least_gain = 0.002;
constexpr std::size_t searched_samples = 2500;
constexpr std::size_t refined_samples = 30000;

// Both are in unbinned pixels. The lean is how far a tilt moves the frame's furthest edge. In
// laminography a flat sample is mirrored from top to bottom too, and the lean is how far from the
// middle row.
struct Mirror {
  double correlation() const { return std::clamp(1 - mismatch, 1e-9, 1 - 1e-3); }
  double significance() const {
    return std::atanh(correlation()) * std::sqrt(std::max(samples - 3, 0.0));
  }
  // A standard deviation of the centre.
  double doubt() const {
    if (significance() < least_significance) return HUGE_VAL;
    return pixel * (least_doubt + 1.5 * std::sqrt((std::pow(correlation(), -2) - 1) / samples));
  }

  double centre;
  double lean;
  // The squared difference over the sum of the squares, where the views overlap. Chance gives 1.
  double mismatch = 2;
  // The independent ones in that overlap, and the width of a pixel.
  double samples = 0;
  double pixel = 0;
};

class FacingViews {
 public:
  // `motion` is how far the sample's rim may have moved from one to the other.
  FacingViews(const Problem& problem, std::array<std::vector<DetailImage>, 2> pyramids,
              double motion)
      : pyramids_(std::move(pyramids)),
        middle_(static_cast<double>(problem.frame[0] - 1) / 2),
        arm_(arm_of(problem)),
        is_lamino_(problem.is_laminography()),
        least_overlap_(problem.options.half_acquisition ? 0.03 : 0.2),
        motion_(motion) {}

  static double arm_of(const Problem& problem) {
    return static_cast<double>(std::ranges::max(problem.frame)) / 2;
  }

  // With `lean`, only the centre is free.
  Mirror best(std::optional<double> lean) const {
    Mirror found = refined(0, searched(lean), lean.has_value());
    Mirror best = found;
    for (std::size_t level = 1; level < pyramids_[0].size(); ++level) {
      found = refined(level, std::isfinite(best.doubt()) ? best : found, lean.has_value());
      if (doubt_of(found) < doubt_of(best)) best = found;
    }
    return best;
  }

  // Detail that has moved by more than a pixel matches in several places.
  double doubt_of(const Mirror& found) const {
    return found.doubt() + doubt_of_motion * motion_ * motion_ / std::max(found.pixel, 1.0);
  }

  // At the binning of what other views have given.
  Mirror near(const Mirror& found, bool keeps_lean) const {
    return refined(level_of(found), found, keeps_lean);
  }

  bool is_clearly_tilted(const Mirror& found) const {
    if (std::abs(found.lean) < least_lean * found.pixel) return false;
    const double gain = refined(level_of(found), {found.centre, 0}, true).mismatch - found.mismatch;
    const double by_noise = least_significance * least_significance / found.samples;
    return gain >
           least_gain + found.mismatch * std::max(by_noise, least_gain_share * found.correlation());
  }

 private:
  double pixel_at(std::size_t level) const {
    return static_cast<double>(pyramids_[0][level].bin[1]);
  }

  std::size_t level_of(const Mirror& found) const {
    std::size_t level = 0;
    while (pixel_at(level) > found.pixel) ++level;
    return level;
  }

  Mirror judged(std::size_t level, const Mirror& mirror, std::size_t samples) const {
    const DetailImage &first = pyramids_[0][level], &second = pyramids_[1][level];
    const auto down = static_cast<double>(first.bin[0]), across = static_cast<double>(first.bin[1]);
    const double pivot_row = (middle_ + (is_lamino_ ? mirror.lean : 0) + 0.5) / down - 0.5,
                 pivot = (mirror.centre + 0.5) / across - 0.5;
    const double cosine = is_lamino_ ? 1 : std::cos(2 * mirror.lean / arm_),
                 sine = is_lamino_ ? 0 : std::sin(2 * mirror.lean / arm_);
    const auto last_row = static_cast<double>(first.rows - 1),
               last = static_cast<double>(first.columns - 1);
    double products = 0, squares = 1e-300, count = 0, tried = 0;
    const std::size_t stride = ceil_div(first.values.size(), samples);
    for (std::size_t row = stride / 2 % first.rows; row < first.rows; row += stride) {
      for (std::size_t column = 0; column < first.columns; ++column, ++tried) {
        const double v = static_cast<double>(row) - pivot_row,
                     u = static_cast<double>(column) - pivot;
        const double y = pivot_row + (is_lamino_ ? -v : v * cosine + u * sine * across / down),
                     x = pivot - u * cosine + v * sine * down / across;
        if (!(y > -1e-9 && y < last_row + 1e-9 && x >= 0 && x < last)) continue;
        const auto top = static_cast<std::size_t>(y), left = static_cast<std::size_t>(x);
        const float* upper = &second.values[top * first.columns + left];
        const float* lower = top + 1 < first.rows ? upper + first.columns : upper;
        const double s = x - static_cast<double>(left), t = y - static_cast<double>(top);
        const double a = first.values[row * first.columns + column];
        const double b = (1 - t) * (upper[0] + s * (upper[1] - upper[0])) +
                         t * (lower[0] + s * (lower[1] - lower[0]));
        if (std::isnan(a + b)) continue;
        products += a * b;
        squares += a * a + b * b;
        ++count;
      }
    }
    if (count < least_overlap_ * tried) return {mirror.centre, mirror.lean};
    // Smoothing ties 5 columns together, and 4 rows.
    const auto tied_rows = static_cast<double>(std::min(ceil_div(4, stride), first.rows));
    return {mirror.centre, mirror.lean, 1 - 2 * products / squares, count / (5 * tied_rows),
            across};
  }

  Mirror searched(std::optional<double> lean) const {
    const double pixel = pixel_at(0), widest = is_lamino_ ? middle_ / 2 : widest_tilt * arm_;
    const double step = is_lamino_ ? static_cast<double>(pyramids_[0][0].bin[0]) / 2 : pixel;
    const int leans = lean ? 0 : static_cast<int>(widest / step);
    std::vector<Mirror> best(2 * pyramids_[0][0].columns);
    parallel_each(best.size(), [&](std::size_t i) {
      for (int k = -leans; k <= leans; ++k) {
        const Mirror tried = judged(
            0, {static_cast<double>(i) * pixel / 2, lean.value_or(k * step)}, searched_samples);
        if (tried.significance() > best[i].significance()) best[i] = tried;
      }
    });
    return std::ranges::max(best, {}, &Mirror::significance);
  }

  // Steps downhill along each axis, with steps that halve.
  Mirror refined(std::size_t level, Mirror best, bool keeps_lean) const {
    best = judged(level, best, refined_samples);
    double step = pixel_at(level) / 2;
    for (int round = 0; round < 40 && step > pixel_at(level) / 50; ++round) {
      std::array<Mirror, 4> tries{best, best, best, best};
      parallel_each(keeps_lean ? 2 : 4, [&](std::size_t i) {
        (i < 2 ? tries[i].centre : tries[i].lean) += i % 2 == 0 ? step : -step;
        tries[i] = judged(level, tries[i], refined_samples);
      });
      const Mirror lowest = std::ranges::min(tries, {}, &Mirror::mismatch);
      if (lowest.mismatch < best.mismatch)
        best = lowest;
      else
        step /= 2;
    }
    return best;
  }

  std::array<std::vector<DetailImage>, 2> pyramids_;
  double middle_;
  double arm_;
  bool is_lamino_;
  double least_overlap_;
  double motion_;
};

struct ViewPair {
  std::size_t first;
  std::size_t second;
  // How far they are from half a turn apart.
  double gap;
};

// A second pair with another gap tells how far the sample has turned in the first one's.
std::vector<ViewPair> facing_pairs(const std::vector<Direction>& directions, double arm) {
  constexpr double half_turn = std::numbers::pi;
  const auto pair = [&](std::size_t first, std::size_t second) {
    return ViewPair{directions[first].views[0], directions[second].views[0],
                    directions[second].angle - directions[first].angle - half_turn};
  };
  const auto from = [&](double angle) -> std::size_t {
    return std::min(std::ranges::lower_bound(directions, angle, {}, &Direction::angle),
                    directions.end() - 1) -
           directions.begin();
  };
  const double span = directions.back().angle;
  std::vector<ViewPair> pairs;
  if (span < half_turn) {
    const double gap = half_turn - span;
    pairs = {pair(0, directions.size() - 1), pair(from(0.45 * gap), from(span - 0.45 * gap) - 1)};
  } else {
    const std::size_t first = from((span - half_turn) / 2 + 1e-9) - 1,
                      second = from(directions[first].angle + half_turn);
    pairs = {pair(first, second), pair(first, second - 1)};
  }
  std::ranges::sort(pairs, {}, [](const ViewPair& own) { return std::abs(own.gap); });
  if (std::abs(pairs[0].gap) * arm < 0.1 || pairs[0].gap == pairs[1].gap) pairs.pop_back();
  return pairs;
}

// The views are first turned by the tilt that is `known`, and a further one then needs no proof.
std::optional<MirrorMatch> match_pairs(const Problem& problem, const CalibratedViews& views,
                                       const std::vector<ViewPair>& pairs,
                                       std::optional<double> tilt, const RotationAxis& known) {
  const double arm = FacingViews::arm_of(problem);
  std::vector<std::array<std::vector<DetailImage>, 2>> pyramids(pairs.size());
  parallel_each(2 * pairs.size(), [&](std::size_t i) {
    pyramids[i / 2].at(i % 2) = detail_pyramid(
        problem, views, i % 2 == 0 ? pairs[i / 2].first : pairs[i / 2].second, known);
  });
  const std::optional lean =
      tilt && !problem.is_laminography() ? std::optional(*tilt * arm) : std::nullopt;
  const FacingViews nearest(problem, pyramids[0], std::abs(pairs[0].gap) * arm);
  Mirror found = nearest.best(lean);
  double doubt = nearest.doubt_of(found);
  if (!std::isfinite(doubt)) return std::nullopt;
  bool is_tilted = !lean && !problem.is_laminography() && nearest.is_clearly_tilted(found);
  if (pairs.size() > 1) {
    const Mirror other = FacingViews(problem, pyramids[1], 0).near(found, lean.has_value());
    const double share = pairs[0].gap / (pairs[0].gap - pairs[1].gap);
    // No part of the sample can have moved further.
    const double reach = std::abs(pairs[0].gap - pairs[1].gap) * arm + 3 * (doubt + other.doubt());
    if (std::isfinite(reach) && std::abs(other.centre - found.centre) < reach) {
      doubt = std::hypot((1 - share) * doubt, share * other.doubt());
      found.centre += share * (other.centre - found.centre);
      const double lean_at_no_gap = found.lean + share * (other.lean - found.lean);
      is_tilted = is_tilted && std::abs(lean_at_no_gap - found.lean) < std::abs(found.lean) / 2;
      found.lean = lean_at_no_gap;
    } else {
      doubt += std::abs(pairs[0].gap) * arm / 4;
      is_tilted = is_tilted && std::abs(found.lean) > std::abs(pairs[0].gap) * arm;
    }
  }
  return MirrorMatch{
      found.centre, is_tilted || known.tilt != 0 ? known.tilt + found.lean / arm : tilt.value_or(0),
      doubt};
}

}  // namespace

std::vector<std::size_t> mirrored_views(const Problem& problem,
                                        const std::vector<Direction>& directions) {
  std::vector<std::size_t> views;
  for (const ViewPair& pair : facing_pairs(directions, FacingViews::arm_of(problem)))
    views.insert(views.end(), {pair.first, pair.second});
  return views;
}

// The filter along the rows favours an upright axis, so a tilt is sought again in views that are
// turned back by it.
std::optional<MirrorMatch> match_mirror_images(const Problem& problem, const CalibratedViews& views,
                                               const std::vector<Direction>& directions,
                                               std::optional<double> tilt) {
  const std::vector<ViewPair> pairs = facing_pairs(directions, FacingViews::arm_of(problem));
  auto match = match_pairs(problem, views, pairs, tilt, {});
  for (int round = 0; round < 2 && !tilt && match && match->tilt != 0; ++round) {
    const auto again = match_pairs(problem, views, pairs, tilt, {match->centre, match->tilt});
    if (!again || std::abs(again->tilt - match->tilt) > std::abs(match->tilt)) break;
    match = again;
  }
  return match;
}

}  // namespace beamcl::tomo
