#include "mri/density.hpp"

#include <cmath>
#include <numbers>

#include "ops/nufft/lag_blocks.hpp"

namespace beamcl::mri {
namespace {

constexpr std::size_t density_iterations = 10;

// A triangle over all lags. Its spectrum, Fejer's kernel, is never negative, and is zero at the
// other nodes of the Cartesian grid. Lags count twice for the conjugates that no block has.
std::vector<float> lag_window(const Problem& problem, const LagBlock& block) {
  const std::size_t pixels = problem.pixels();
  std::vector<float> window(pixels);
  for (std::size_t i = 0; i < pixels; ++i) {
    double value = (i < pixels / problem.shape[0] ? 1 : 2) / static_cast<double>(pixels);
    for (std::size_t axis = problem.shape.size(), rest = i; axis-- > 0;
         rest /= problem.shape[axis]) {
      const double part = static_cast<double>(rest % problem.shape[axis]) /
                          static_cast<double>(problem.shape[axis]);
      value *= block.negative[axis] ? part : 1 - part;
    }
    window[i] = static_cast<float>(value);
  }
  return window;
}

}  // namespace

// Pipe and Menon's iteration: w <- w / (w convolved with a kernel).
std::vector<double> density_weights(const Problem& problem, const HostOperator& to_image,
                                    const HostOperator& to_samples) {
  if (!problem.density_weights.empty()) return problem.density_weights;
  std::vector<std::pair<std::vector<std::complex<float>>, std::vector<float>>> blocks;
  for (const LagBlock& block : LagBlock::all(problem.shape.size()))
    blocks.emplace_back(block.phase_factors(problem.shape, problem.points),
                        lag_window(problem, block));
  std::vector<double> weights(problem.samples(), 1);
  HostVector values(weights.size());
  for (std::size_t iteration = 0; iteration < density_iterations; ++iteration) {
    std::vector<double> density(weights.size());
    for (const auto& [factors, window] : blocks) {
      for (std::size_t j = 0; j < values.size(); ++j) values[j] = weights[j] * Complex(factors[j]);
      HostVector lags = to_image(values);
      for (std::size_t i = 0; i < lags.size(); ++i) lags[i] *= window[i];
      values = to_samples(lags);
      for (std::size_t j = 0; j < values.size(); ++j)
        density[j] += std::real(values[j] * std::conj(Complex(factors[j])));
    }
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] /= std::max(density[j], 0.01);
  }
  return weights;
}

std::vector<double> calibration_weights(const Problem& problem, std::vector<double> density) {
  const std::size_t axes = problem.shape.size();
  for (std::size_t j = 0; j < density.size(); ++j) {
    double square = 0;
    for (std::size_t axis = 0; axis < axes; ++axis)
      square +=
          std::pow(problem.points[j * axes + axis] * static_cast<double>(problem.shape[axis]), 2);
    const double angle = std::sqrt(square) / problem.options.calibration;
    density[j] *= angle < std::numbers::pi ? (1 + std::cos(angle)) / 2 : 0;
  }
  return density;
}

}  // namespace beamcl::mri
