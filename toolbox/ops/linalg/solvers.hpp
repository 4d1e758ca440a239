// Iterative solvers that know only operators. They enqueue their steps without a wait. A vector
// may hold several systems of equal length, which the operators must keep apart.
#pragma once

#include "ops/linalg/linear_operator.hpp"
#include "ops/linalg/solvers_gold.hpp"

namespace beamcl {

// A x = b, for A self-adjoint and not negative.
class ConjugateGradients {
 public:
  ConjugateGradients(Algebra& algebra, LinearOperator a, std::size_t systems = 1);

  // From r = b - A x.
  void start(const Buffer& b, const Buffer& x);
  // Also sets x.
  void start_from_zero(const Buffer& b, const Buffer& x);
  void step(const Buffer& x);
  // Over all systems. It waits.
  double norm_of(const Buffer& x);

 private:
  void begin_search(const Buffer& b);

  Algebra& algebra_;
  LinearOperator a_;
  std::size_t length_;
  Grid grid_;
  Program program_;
  Kernel inner_product_;
  Kernel advance_;
  Kernel turn_;
  Buffer r_, p_, ap_;
  // Inner products, in parts.
  Buffer bb_, rr_, next_rr_, pap_;
};

// The x with the least |A x - y|^2 / 2 + weight |T x|, where |T x| adds up the Euclidean norms of
// groups of floats. With groups of two that is the complex L1 norm.
class Admm {
 public:
  // `normal` is A^H A.
  Admm(Algebra& algebra, const LinearOperator& normal, LinearOperator sparsifier, std::size_t group,
       std::size_t systems = 1);
  Admm(const Admm&) = delete;
  Admm& operator=(const Admm&) = delete;

  // |x| after one step without the penalty: a scale to choose that by. It waits.
  double norm_after_one_step(const Buffer& b, const Buffer& x);
  // Sets x to zero.
  void start(const AdmmSettings& settings, const Buffer& x);
  // b is A^H y.
  void iterate(const Buffer& b, const Buffer& x);

 private:
  Algebra& algebra_;
  LinearOperator sparsifier_;
  std::size_t group_;
  AdmmSettings settings_;
  bool is_first_ = true;
  Buffer sparse_, split_, multipliers_, pull_, right_side_;
  ConjugateGradients inner_;
};

}  // namespace beamcl
