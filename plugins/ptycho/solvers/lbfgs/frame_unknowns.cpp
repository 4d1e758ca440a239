#include "ptycho/solvers/lbfgs/frame_unknowns.hpp"

#include <algorithm>
#include <cmath>

namespace beamcl::ptycho {
namespace {

constexpr double largest_log_gain = 10;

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

void FrameUnknowns::scale(Numbers& gradient) const {
  std::span<double> rest = gradient;
  for (const auto& [scales, held] : blocks_) {
    const std::span<double> own = rest.first(problem_.frames);
    remove_parts(held, scales, own);
    for (std::size_t i = 0; i < own.size(); ++i) own[i] *= scales[i];
    rest = rest.subspan(problem_.frames);
  }
}

void FrameUnknowns::limit(Numbers& values) const {
  const auto reach = static_cast<double>(problem_.options.max_shift);
  for (std::size_t frame = 0; frame < problem_.frames; ++frame) {
    values[frame] = std::clamp(values[frame], -largest_log_gain, largest_log_gain);
    for (std::size_t axis = 0; axis + 1 < blocks_.size(); ++axis) {
      const double given = problem_.positions[frame][axis];
      double& own = values[position_at(axis, frame)];
      own = std::clamp(own, given - reach, given + reach);
    }
  }
}

}  // namespace beamcl::ptycho
