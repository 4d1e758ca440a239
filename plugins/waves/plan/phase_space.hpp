// The places and angles that light may have along one axis, as a convex polygon.
#pragma once

#include "waves/grid/window.hpp"

namespace beamcl::waves {

class PhaseSpace {
 public:
  PhaseSpace() = default;
  // The least one that holds these rays.
  explicit PhaseSpace(std::vector<Pair> rays);
  // Over the window, and within `reach` of its wavefront's direction.
  static PhaseSpace around(const Window& window, double reach);

  bool is_empty() const { return corners_.size() < 3; }
  Interval places() const;
  Interval angles_at(double place) const;
  // How far its angles lie from those of the window's wavefront.
  double reach_from(const Window& window) const;
  // Sets the window's wavefront so that this reach is least.
  Window fitted(Window window) const;

  PhaseSpace through(const RayMatrix& way) const;
  PhaseSpace within(const Interval& places) const;
  PhaseSpace scattered_by(double angle) const;
  PhaseSpace joined_with(const PhaseSpace& other) const;

 private:
  Interval angles_from(double centre, double curvature) const;

  std::vector<Pair> corners_;
};

}  // namespace beamcl::waves
