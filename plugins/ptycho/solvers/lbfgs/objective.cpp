#include "ptycho/solvers/lbfgs/objective.hpp"

#include <cmath>

namespace beamcl::ptycho {

std::vector<RowColumn> Objective::positions(const Numbers& values) const {
  std::vector<RowColumn> all = problem_.positions;
  for (std::size_t frame = 0; frame < all.size() && problem_.options.refine_positions; ++frame)
    all[frame] = {values[frames_.position_at(0, frame)], values[frames_.position_at(1, frame)]};
  return all;
}

bool Objective::place(const std::vector<RowColumn>& positions) {
  std::vector<RowColumn> rounded;
  for (const auto& [row, column] : positions)
    rounded.push_back({std::round(row), std::round(column)});
  if (rounded == corners_) return false;
  corners_.clear();
  std::vector<Corner> own;
  for (const std::size_t frame : engine_.frames())
    own.push_back(problem_.place(rounded[frame]).corner);
  engine_.place(own);
  corners_ = rounded;
  return true;
}

Evaluation Objective::evaluate(const Numbers& values, Loss loss, bool is_shifted,
                               Communicator& ranks) {
  const FrameList& own = engine_.frames();
  const std::vector<RowColumn> all = is_shifted ? positions(values) : corners_;
  Pass pass{loss, is_shifted};
  for (const std::size_t frame : own) {
    pass.poses.push_back({{all[frame][0] - corners_[frame][0], all[frame][1] - corners_[frame][1]},
                          std::exp(values[frame])});
  }
  // The loss travels behind the gradient.
  Evaluation result{.gradient = Numbers(values.size() + 1),
                    .sums = engine_.differentiate(pass, ranks)};
  for (std::size_t i = 0; i < own.size(); ++i) {
    const FrameSums& sums = result.sums[i];
    result.gradient.back() += sums.loss;
    result.own_misfit += sums.misfit;
    result.gradient[own[i]] = sums.gain_slope;
    for (std::size_t axis = 0; axis < 2 && problem_.options.refine_positions; ++axis)
      result.gradient[frames_.position_at(axis, own[i])] = sums.shift_slope[axis];
  }
  ranks.sum(result.gradient);
  result.loss = result.gradient.back();
  result.gradient.pop_back();
  return result;
}

}  // namespace beamcl::ptycho
