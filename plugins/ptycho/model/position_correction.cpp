#include "ptycho/model/position_correction.hpp"

#include <algorithm>
#include <numeric>

namespace beamcl::ptycho {
namespace {

constexpr double longest_move = 1;
// Of the mean curvature: a frame on a blank part of the sample stays where it is.
constexpr double least_curvature = 0.05;

}  // namespace

void correct_positions(const Problem& problem, const std::vector<PositionSums>& sums, double gain,
                       std::vector<RowColumn>& positions) {
  const auto frames = static_cast<double>(sums.size());
  const auto reach = static_cast<double>(problem.options.max_shift);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // Without the part of G that only turns the phase of psi, which no detector sees.
    Numbers moves;
    Numbers curvatures;
    double floor = 1e-30;
    for (const PositionSums& own : sums) {
      const double ramp = own.phase_coupling[axis] / (own.power + 1e-30);
      moves.push_back(own.gradient[axis] - ramp * own.phase_gradient);
      curvatures.push_back(std::max(own.curvature[axis] - ramp * own.phase_coupling[axis], 0.0));
      floor += least_curvature * curvatures.back() / frames;
    }
    for (std::size_t i = 0; i < moves.size(); ++i)
      moves[i] = std::clamp(gain * moves[i] / (curvatures[i] + floor), -longest_move, longest_move);
    const double drift = std::accumulate(moves.begin(), moves.end(), 0.0) / frames;
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const double given = problem.positions[i][axis];
      positions[i][axis] =
          std::clamp(positions[i][axis] + moves[i] - drift, given - reach, given + reach);
    }
  }
}

}  // namespace beamcl::ptycho
