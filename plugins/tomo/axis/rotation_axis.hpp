#pragma once

#include <array>
#include <vector>

namespace beamcl::tomo {

// That is sought, in radians.
constexpr double widest_tilt = 0.11;

// In rows and columns.
using Shift = std::array<double, 2>;

// Where the axis lies in the projections, in binned pixels.
struct RotationAxis {
  bool moves_views() const { return tilt != 0 || !shifts.empty(); }

  // Its column in the middle row.
  double centre = 0;
  // In radians. The axis moves by its tangent from one row to the next.
  double tilt = 0;
  // How far each view is displaced. Empty if none is.
  std::vector<Shift> shifts;
};

}  // namespace beamcl::tomo
