// Steps for the positions and the background, from sums over the frames.
#pragma once

#include "problem.hpp"

namespace beamcl::ptycho {

// Over one frame, with the slope G = probe x the window's derivative along an axis, and r = s -
// psi.
struct PositionSums {
  // Re <G, r>, <G, G> and Im <psi, G>, for each axis.
  std::array<float, 2> pull;
  std::array<float, 2> stiffness;
  std::array<float, 2> turn;
  // <psi, psi> and Im <psi, r>.
  float power;
  float twist;
};

// r is what the counts ask of psi, so each move is a step of Gauss and Newton's. The mean stays.
void correct_positions(const Problem& problem, const std::vector<PositionSums>& sums, double beta,
                       std::vector<Pair>& positions);

// `sums` are two frames: the numerator and the denominator of Fisher's scoring.
void correct_background(const std::vector<float>& sums, std::vector<float>& background);

}  // namespace beamcl::ptycho
