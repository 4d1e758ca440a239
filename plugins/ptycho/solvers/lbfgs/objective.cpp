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

void Objective::add_depth_slopes(const Numbers& values, Evaluation& result) const {
  const SliceGeometry geometry = frames_.geometry(values);
  const SliceStep step = problem_.slice_step(geometry);
  const RowColumn drift_by_tilt = problem_.drift_by_tilt(geometry);
  double* slopes = &result.gradient[frames_.depth_start()];
  for (const FrameSums& sums : result.sums) {
    const auto& [of_propagation, of_drift] = sums.step_slopes;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      // Both are proportional to the spacing.
      slopes[0] +=
          of_propagation[axis] * step.propagation[axis] + of_drift[axis] * step.drift[axis];
      slopes[1 + axis] += of_drift[axis] * drift_by_tilt[axis];
    }
  }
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
  for (std::size_t i = 0; i < own.size() && !problem_.paths.empty(); ++i)
    pass.paths.push_back(problem_.paths[own[i]]);
  pass.probe_weights = frames_.probe_weights(values, own);
  pass.slice_step = problem_.slice_step(frames_.geometry(values));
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
    for (std::size_t e = 0; e < sums.weight_slopes.size(); ++e)
      result.gradient[frames_.weight_at(e, own[i])] = sums.weight_slopes[e];
    for (std::size_t e = problem_.options.vary_probe; e < sums.weight_slopes.size(); ++e) {
      const std::size_t place = frames_.weight_at(e, own[i]);
      result.gradient[place] += pointing_weight * values[place];
      result.gradient.back() += pointing_weight / 2 * values[place] * values[place];
    }
  }
  if (problem_.options.refines_depth()) add_depth_slopes(values, result);
  if (depth_weight > 0) result.gradient.back() += engine_.smooth_depth(depth_weight);
  ranks.sum(result.gradient);
  result.loss = result.gradient.back();
  result.gradient.pop_back();
  return result;
}

}  // namespace beamcl::ptycho
