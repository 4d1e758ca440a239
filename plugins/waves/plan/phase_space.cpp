#include "waves/plan/phase_space.hpp"

namespace beamcl::waves {
namespace {

// Calls action(ray) where the polygon's sides cross this place.
template <class Action>
void for_crossings(const std::vector<Pair>& corners, double place, const Action& action) {
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Pair &one = corners[i], &next = corners[(i + 1) % corners.size()];
    if (one[0] != next[0] && (place - one[0]) * (place - next[0]) <= 0)
      action(Pair{place, std::lerp(one[1], next[1], (place - one[0]) / (next[0] - one[0]))});
  }
}

}  // namespace

// Andrew's monotone chain.
PhaseSpace::PhaseSpace(std::vector<Pair> rays) {
  std::ranges::sort(rays);
  for (int side = 0; side < 2 && !rays.empty(); ++side) {
    const std::size_t least = corners_.size() + 2;
    for (const Pair& ray : rays) {
      for (; corners_.size() >= least; corners_.pop_back()) {
        const Pair &before = corners_[corners_.size() - 2], &last = corners_.back();
        if ((last[0] - before[0]) * (ray[1] - before[1]) >
            (last[1] - before[1]) * (ray[0] - before[0]))
          break;
      }
      corners_.push_back(ray);
    }
    corners_.pop_back();
    std::ranges::reverse(rays);
  }
}

PhaseSpace PhaseSpace::around(const Window& window, double reach) {
  std::vector<Pair> rays;
  for (const double place : {window.span().low, window.span().high})
    rays.insert(rays.end(), {{place, window.direction(place) - reach},
                             {place, window.direction(place) + reach}});
  return PhaseSpace(rays);
}

Interval PhaseSpace::places() const {
  Interval all;
  for (const Pair& corner : corners_) all.include(corner[0]);
  return all;
}

Interval PhaseSpace::angles_at(double place) const {
  Interval all;
  for_crossings(corners_, place, [&](const Pair& ray) { all.include(ray[1]); });
  return all;
}

Interval PhaseSpace::angles_from(double centre, double curvature) const {
  Interval all;
  for (const auto& [place, angle] : corners_) all.include(angle - curvature * (place - centre));
  return all;
}

double PhaseSpace::reach_from(const Window& window) const {
  return angles_from(window.centre, window.curvature).farthest_from({window.tilt, window.tilt});
}

Window PhaseSpace::fitted(Window window) const {
  const auto spread = [&](double curvature) {
    return angles_from(window.centre, curvature).width();
  };
  const double steepest = 2 * spread(0) / places().width();
  Interval sought{-steepest, steepest};
  for (int i = 0; i < 60; ++i) {
    const double lower = sought.at(-0.1), higher = sought.at(0.1);
    sought = spread(lower) < spread(higher) ? Interval{sought.low, higher}
                                            : Interval{lower, sought.high};
  }
  window.curvature = sought.at(0);
  window.tilt = angles_from(window.centre, window.curvature).at(0);
  return window;
}

PhaseSpace PhaseSpace::through(const RayMatrix& way) const {
  PhaseSpace made = *this;
  for (Pair& corner : made.corners_) corner = way(corner);
  return made;
}

PhaseSpace PhaseSpace::within(const Interval& places) const {
  std::vector<Pair> rays;
  std::ranges::copy_if(corners_, std::back_inserter(rays), [&](const Pair& ray) {
    return ray[0] >= places.low && ray[0] <= places.high;
  });
  for (const double edge : {places.low, places.high})
    for_crossings(corners_, edge, [&](const Pair& ray) { rays.push_back(ray); });
  return places.width() > 0 ? PhaseSpace(rays) : PhaseSpace();
}

PhaseSpace PhaseSpace::scattered_by(double angle) const {
  std::vector<Pair> rays;
  for (const auto& [place, own] : corners_)
    rays.insert(rays.end(), {{place, own - angle}, {place, own + angle}});
  return PhaseSpace(rays);
}

PhaseSpace PhaseSpace::joined_with(const PhaseSpace& other) const {
  std::vector<Pair> rays = corners_;
  rays.insert(rays.end(), other.corners_.begin(), other.corners_.end());
  return PhaseSpace(rays);
}

}  // namespace beamcl::waves
