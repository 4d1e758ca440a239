#include "ptycho/solvers/lbfgs/frame_unknowns.hpp"

#include <algorithm>
#include <cmath>

namespace beamcl::ptycho {
namespace {

constexpr double largest_log_gain = 10;
constexpr double largest_log_spacing = 2;
// In mrad.
constexpr double largest_tilt = 500;

double weighted_product(const Numbers& weights, const Numbers& a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += weights[i] * a[i] * b[i];
  return sum;
}

void remove_parts(const std::vector<Numbers>& basis, const Numbers& weights,
                  std::span<double> values) {
  for (const Numbers& direction : basis) {
    const double part = weighted_product(weights, direction, values);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= part * direction[i];
  }
}

}  // namespace

void FrameUnknowns::set_scales(std::size_t block, const Numbers& curvatures,
                               const std::vector<std::size_t>& held_slopes) {
  auto& [scales, held] = blocks_.at(block) = {};
  for (const double curvature : curvatures) scales.push_back(curvature > 0 ? 1 / curvature : 0);
  std::vector<Numbers> directions(1 + held_slopes.size(), Numbers(problem_.frames, 1));
  for (std::size_t k = 0; k < held_slopes.size(); ++k) {
    for (std::size_t frame = 0; frame < problem_.frames; ++frame)
      directions[k + 1][frame] = std::round(problem_.positions[frame][held_slopes[k]]);
  }
  for (Numbers& direction : directions) {
    const double before = weighted_product(scales, direction, direction);
    remove_parts(held, scales, direction);
    const double left = weighted_product(scales, direction, direction);
    // The scan may be one line.
    if (left <= 1e-12 * before) continue;
    for (double& value : direction) value /= std::sqrt(left);
    held.push_back(direction);
  }
}

void FrameUnknowns::set_depth_scales(const Numbers& curvatures) {
  for (std::size_t i = 0; i < depth_scales_.size(); ++i)
    depth_scales_[i] = curvatures[i] > 0 ? 1 / curvatures[i] : 0;
}

void FrameUnknowns::scale(Numbers& gradient) const {
  std::span<double> rest = gradient;
  for (const auto& [scales, held] : blocks_) {
    const std::span<double> own = rest.first(problem_.frames);
    remove_parts(held, scales, own);
    for (std::size_t i = 0; i < own.size(); ++i) own[i] *= scales[i];
    rest = rest.subspan(problem_.frames);
  }
  for (std::size_t i = 0; i < depth_scales_.size(); ++i) rest[i] *= depth_scales_[i];
}

void FrameUnknowns::limit(Numbers& values) const {
  const auto reach = static_cast<double>(problem_.options.max_shift);
  for (std::size_t frame = 0; frame < problem_.frames; ++frame) {
    values[frame] = std::clamp(values[frame], -largest_log_gain, largest_log_gain);
    for (std::size_t axis = 0; axis + 1 < first_weight_block_; ++axis) {
      const double given = problem_.positions[frame][axis];
      double& own = values[position_at(axis, frame)];
      own = std::clamp(own, given - reach, given + reach);
    }
  }
  for (std::size_t i = depth_start(); i < size(); ++i) {
    const double largest = i == depth_start() ? largest_log_spacing : largest_tilt;
    values[i] = std::clamp(values[i], -largest, largest);
  }
}

Numbers FrameUnknowns::values_of(const State& state, bool has_gains) const {
  const Options& options = problem_.options;
  Numbers values(depth_start());
  for (std::size_t frame = 0; frame < problem_.frames; ++frame) {
    values[frame] = has_gains ? std::log(state.gains[frame]) : 0;
    for (std::size_t axis = 0; axis < 2 && options.refine_positions; ++axis)
      values[position_at(axis, frame)] = state.positions[frame][axis];
    for (std::size_t e = 0; e < options.probe_weights() && !state.probe_weights.empty(); ++e)
      values[weight_at(e, frame)] = state.probe_weights[frame * options.probe_weights() + e];
  }
  if (options.refines_depth()) {
    const auto& [spacing, tilt] = state.geometry;
    values.insert(values.end(),
                  {std::log(spacing / problem_.slice_geometry().spacing), tilt[0], tilt[1]});
  }
  return values;
}

Numbers FrameUnknowns::probe_weights(const Numbers& values,
                                     const std::vector<std::size_t>& frames) const {
  const std::size_t count = problem_.options.probe_weights();
  Numbers weights(frames.size() * count);
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = values[weight_at(i % count, frames[i / count])];
  return weights;
}

SliceGeometry FrameUnknowns::geometry(const Numbers& values) const {
  const SliceGeometry given = problem_.slice_geometry();
  if (depth_scales_.empty()) return given;
  const double* own = &values[depth_start()];
  return {given.spacing * std::exp(own[0]), {own[1], own[2]}};
}

}  // namespace beamcl::ptycho
