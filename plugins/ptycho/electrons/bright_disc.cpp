#include "ptycho/electrons/bright_disc.hpp"

#include <algorithm>
#include <numbers>
#include <optional>

#include "ptycho/data/neighbours.hpp"
#include "ptycho/model/modes.hpp"

namespace beamcl::ptycho {
namespace {

constexpr int rays = 72;
constexpr double step_along_ray = 0.25;
// The edge is sought this far to either side, as a share of the radius.
constexpr double edge_reach = 0.35;
constexpr double least_radius = 1.5;
// Of the radius: how far the typical point of the edge may lie from the circle.
constexpr double most_roughness = 0.08;

// Where the ray crosses the middle of its steepest fall.
std::optional<double> edge_along(const Numbers& frame, std::size_t columns, const BrightDisc& disc,
                                 double angle) {
  const auto at = [&](double distance) {
    return interpolated(
        frame, columns,
        {disc.centre[0] + distance * std::cos(angle), disc.centre[1] + distance * std::sin(angle)});
  };
  const double reach = 1 + edge_reach * disc.radius, half = std::max(1.0, disc.radius / 16);
  double steepest = disc.radius, fall = 0;
  for (int i = 0; i * step_along_ray < 2 * reach; ++i) {
    const double distance = disc.radius - reach + i * step_along_ray;
    const double own = at(distance - half) - at(distance + half);
    if (own > fall) std::tie(steepest, fall) = std::pair(distance, own);
  }
  // The area under the edge is that of a sharp one at the same place.
  const double first = steepest - 2 * half, inside = at(first), outside = at(steepest + 2 * half);
  constexpr int samples = 32;
  double area = 0;
  for (int i = 0; i < samples; ++i) area += at(first + (i + 0.5) * 4 * half / samples) - outside;
  if (!(inside - outside > 0.1 * disc.level)) return std::nullopt;
  return first + 4 * half * area / samples / (inside - outside);
}

double median_of(Numbers values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Moves the circle to the edge, and gives the edge's roughness. Outliers count as on the circle.
double fit_to_edge(const Numbers& frame, std::size_t columns, BrightDisc& disc) {
  Numbers angles, excesses;
  for (int ray = 0; ray < rays; ++ray) {
    const double angle = 2 * std::numbers::pi * ray / rays;
    if (const auto edge = edge_along(frame, columns, disc, angle)) {
      angles.push_back(angle);
      excesses.push_back(*edge - disc.radius);
    }
  }
  if (excesses.size() < rays / 4) return HUGE_VAL;
  const double typical = median_of(excesses);
  Numbers deviations;
  for (const double excess : excesses) deviations.push_back(std::abs(excess - typical));
  const double roughness = median_of(deviations), limit = 3 * roughness + 0.05;
  disc.radius += typical;
  for (std::size_t i = 0; i < angles.size(); ++i) {
    const double pull = std::clamp(excesses[i] - typical, -limit, limit) / rays;
    disc.radius += pull;
    disc.centre = {disc.centre[0] + 2 * pull * std::cos(angles[i]),
                   disc.centre[1] + 2 * pull * std::sin(angles[i])};
  }
  return roughness;
}

}  // namespace

double interpolated(const Numbers& frame, std::size_t columns, const RowColumn& place) {
  const double top = std::floor(place[0]), left = std::floor(place[1]);
  const std::size_t rows = frame.size() / columns;
  if (top < 0 || left < 0 || top + 1 >= static_cast<double>(rows) ||
      left + 1 >= static_cast<double>(columns))
    return NAN;
  const double* corner =
      &frame[static_cast<std::size_t>(top * static_cast<double>(columns) + left)];
  return std::lerp(std::lerp(corner[0], corner[1], place[1] - left),
                   std::lerp(corner[columns], corner[columns + 1], place[1] - left),
                   place[0] - top);
}

Numbers without_hot_pixels(const Numbers& frame, std::size_t columns) {
  Numbers clean = frame;
  for (std::size_t i = 0; i < frame.size(); ++i) {
    Numbers near;
    for (const std::size_t other : {i - columns, i - 1, i + 1, i + columns}) {
      if (other < frame.size() && !std::isnan(frame[other]))
        near.push_back(std::max(frame[other], 0.0));
    }
    std::ranges::sort(near);
    const bool is_odd = !near.empty() && !(frame[i] <= 3 * near.back());
    clean[i] = is_odd ? near[near.size() / 2] : frame[i] > 0 ? frame[i] : 0;
  }
  return clean;
}

std::optional<BrightDisc> find_bright_disc(const Numbers& mean_frame, std::size_t columns) {
  // The squares leave out a thick sample's wide, dim halo.
  Numbers squares, is_bright;
  for (const double counts : mean_frame) squares.push_back(counts * counts);
  BrightDisc disc{.level = std::sqrt(level_of_median_photon(squares))};
  for (const double counts : mean_frame) is_bright.push_back(counts > disc.level / 2 ? 1 : 0);
  disc.centre = centre_of_mass(is_bright, columns);
  disc.radius = std::sqrt(static_cast<double>(std::ranges::count(is_bright, 1)) / std::numbers::pi);
  double roughness = 0;
  for (int round = 0; round < 8 && std::isfinite(roughness); ++round)
    roughness = fit_to_edge(mean_frame, columns, disc);
  if (disc.radius >= least_radius && roughness < most_roughness * disc.radius + 0.1) return disc;
  return std::nullopt;
}

}  // namespace beamcl::ptycho
