// Levenberg and Marquardt's method, by Eigen.
#pragma once

#include <cmath>
#include <functional>
#include <span>

#include "beamcl/settings.hpp"

namespace beamcl::calibrate {

struct LeastSquares {
  using Residuals =
      std::function<void(std::span<const double> parameters, std::span<double> residuals)>;

  // From zero. The parameters are such that 1e-7 is a small change of any.
  Numbers solve(int most_steps) const;
  // Changes of the parameters, each of one standard deviation if the residuals' is 1, and
  // independent of each other.
  std::vector<Numbers> deviations(const Numbers& solution) const;

  std::size_t parameters;
  std::size_t count;
  Residuals residuals;
};

// Its square is Cauchy's loss, by which an outlier hardly pulls.
inline double robust(double residual, double scale) {
  return std::copysign(scale * std::sqrt(std::log1p(residual * residual / (scale * scale))),
                       residual);
}

}  // namespace beamcl::calibrate
