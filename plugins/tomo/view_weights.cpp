#include "tomo/view_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace beamcl::tomo {
namespace {

// Angles stored as float32 degrees differ by less.
constexpr double same_angle = 2e-6;

double usual_step(const std::vector<Direction>& directions) {
  return directions.back().angle /
         static_cast<double>(std::max<std::size_t>(directions.size() - 1, 1));
}

}  // namespace

std::vector<Direction> directions_of(const std::vector<double>& angles, double period) {
  std::vector<std::pair<double, std::size_t>> sorted;
  sorted.reserve(angles.size());
  for (const double angle : angles)
    sorted.emplace_back(angle - period * std::floor(angle / period), sorted.size());
  std::ranges::sort(sorted);
  std::size_t first = 0;
  double widest = sorted.front().first + period - sorted.back().first;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const double gap = sorted[i].first - sorted[i - 1].first;
    if (gap > widest) std::tie(widest, first) = std::pair(gap, i);
  }
  std::vector<Direction> directions;
  for (std::size_t i = first; i < first + sorted.size(); ++i) {
    const auto [own, view] = sorted[i % sorted.size()];
    const double angle = own - sorted[first].first + (i < sorted.size() ? 0 : period);
    if (directions.empty() || angle - directions.back().angle > same_angle)
      directions.push_back({angle});
    directions.back().views.push_back(view);
  }
  return directions;
}

// Random angles leave gaps of several mean steps, and sparse ones of many degrees.
bool has_missing_wedge(const std::vector<Direction>& directions, double period) {
  const double steps = 3 + std::log(static_cast<double>(directions.size()));
  return period - directions.back().angle >
         std::max(steps * usual_step(directions), std::numbers::pi / 36);
}

std::vector<double> view_weights(const std::vector<Direction>& directions, double period) {
  const double closing = has_missing_wedge(directions, period) ? usual_step(directions)
                                                               : period - directions.back().angle;
  std::vector<double> weights;
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const auto& [angle, views] = directions[i];
    const double before = i > 0 ? angle - directions[i - 1].angle : closing;
    const double after = i + 1 < directions.size() ? directions[i + 1].angle - angle : closing;
    for (const std::size_t view : views) {
      weights.resize(std::max(weights.size(), view + 1));
      weights[view] = (before + after) / 2 / static_cast<double>(views.size());
    }
  }
  return weights;
}

}  // namespace beamcl::tomo
