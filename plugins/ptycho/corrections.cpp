#include "corrections.hpp"

#include <algorithm>
#include <numeric>

namespace beamcl::ptycho {
namespace {

constexpr double longest_move = 1;
// Of the mean stiffness: a frame on a blank part of the sample stays where it is.
constexpr double least_stiffness = 0.05;

}  // namespace

void correct_positions(const Problem& problem, const std::vector<PositionSums>& sums, double beta,
                       std::vector<Pair>& positions) {
  const auto frames = static_cast<double>(sums.size());
  const auto reach = static_cast<double>(problem.options.max_shift);
  // r grows as 1 / beta where the counts keep pulling. From 1.8 on, the moves overshoot.
  const double gain = problem.options.is_raar() ? 0.5 : std::min(4 * beta, 1.1);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // Without the part of G that only turns the phase of psi, which no detector sees.
    Numbers moves;
    Numbers stiffnesses;
    double floor = 1e-30;
    for (const PositionSums& own : sums) {
      const double ramp = own.turn[axis] / (own.power + 1e-30);
      moves.push_back(own.pull[axis] - ramp * own.twist);
      stiffnesses.push_back(std::max(own.stiffness[axis] - ramp * own.turn[axis], 0.0));
      floor += least_stiffness * stiffnesses.back() / frames;
    }
    for (std::size_t i = 0; i < moves.size(); ++i)
      moves[i] =
          std::clamp(gain * moves[i] / (stiffnesses[i] + floor), -longest_move, longest_move);
    const double drift = std::accumulate(moves.begin(), moves.end(), 0.0) / frames;
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const double given = problem.positions[i][axis];
      positions[i][axis] =
          std::clamp(positions[i][axis] + moves[i] - drift, given - reach, given + reach);
    }
  }
}

void correct_background(const std::vector<float>& sums, std::vector<float>& background) {
  const std::size_t pixels = background.size();
  for (std::size_t i = 0; i < pixels; ++i) {
    if (sums[pixels + i] > 0)
      background[i] = std::max(background[i] + sums[i] / sums[pixels + i], 0.0F);
  }
}

}  // namespace beamcl::ptycho
