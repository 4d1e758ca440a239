// The solvers of solvers.hpp on the host, in double precision, for one system.
#pragma once

#include <functional>

#include "ops/fft/host_fft.hpp"

namespace beamcl {

// Conjugate gradients stop at this |r| / |b|, which is single precision's limit.
constexpr double solved_residual = 1e-7;
constexpr double admm_relaxation = 1.6;

struct AdmmSettings {
  double weight = 0;
  // Above 0. It sets the speed of convergence, not the solution.
  double penalty = 1;
  std::size_t cg_steps = 10;
};

using HostVector = std::vector<Complex>;
using HostOperator = std::function<HostVector(const HostVector&)>;

// The real part of a^H b.
double real_inner_product(const HostVector& a, const HostVector& b);

class GoldConjugateGradients {
 public:
  GoldConjugateGradients(HostOperator a, const HostVector& b, HostVector start);

  void step();
  const HostVector& solution() const { return x_; }

 private:
  HostOperator a_;
  HostVector x_, r_, p_;
  double least_residual_;
};

// ADMM with periodic differences, for isotropic total variation.
class GoldTotalVariation {
 public:
  GoldTotalVariation(HostOperator normal, HostVector b, Shape shape, const AdmmSettings& settings);

  void iterate();
  const HostVector& solution() const { return x_; }

 private:
  // Calls action(pixel, its neighbour along an axis, the index of their difference).
  template <class Action>
  void for_each_difference(const Action& action) const;
  HostVector differences(const HostVector& image) const;
  // image += penalty T^H values
  void add_pull(const HostVector& values, HostVector& image) const;

  HostOperator normal_;
  HostVector b_;
  Shape shape_;
  AdmmSettings settings_;
  HostVector x_, split_, multipliers_;
};

}  // namespace beamcl
