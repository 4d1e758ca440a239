// Steps for the positions, from sums over the frames.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// Over one frame, with the slope G = probe x the window's derivative along an axis, and r = s -
// psi.
struct PositionSums {
  // Re <G, r>, <G, G> and Im <psi, G>, for each axis.
  std::array<float, 2> gradient;
  std::array<float, 2> curvature;
  std::array<float, 2> phase_coupling;
  // <psi, psi> and Im <psi, r>.
  float power;
  float phase_gradient;
};

// r is what the counts ask of psi, so each move is `gain` Gauss-Newton steps. The mean stays.
void correct_positions(const Problem& problem, const std::vector<PositionSums>& sums, double gain,
                       std::vector<RowColumn>& positions);

}  // namespace beamcl::ptycho
