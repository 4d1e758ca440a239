#include "ops/linalg/solvers_gold.hpp"

#include <cmath>

namespace beamcl {

double real_inner_product(const HostVector& a, const HostVector& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::real(std::conj(a[i]) * b[i]);
  return sum;
}

GoldConjugateGradients::GoldConjugateGradients(HostOperator a, const HostVector& b,
                                               HostVector start)
    : a_(std::move(a)),
      x_(std::move(start)),
      r_(b),
      least_residual_(solved_residual * solved_residual * real_inner_product(b, b)) {
  if (real_inner_product(x_, x_) > 0) {
    const HostVector ax = a_(x_);
    for (std::size_t i = 0; i < r_.size(); ++i) r_[i] -= ax[i];
  }
  p_ = r_;
}

void GoldConjugateGradients::step() {
  const double before = real_inner_product(r_, r_);
  if (before <= least_residual_) return;
  const HostVector ap = a_(p_);
  const double alpha = before / real_inner_product(p_, ap);
  for (std::size_t i = 0; i < x_.size(); ++i) {
    x_[i] += alpha * p_[i];
    r_[i] -= alpha * ap[i];
  }
  const double beta = real_inner_product(r_, r_) / before;
  for (std::size_t i = 0; i < x_.size(); ++i) p_[i] = r_[i] + beta * p_[i];
}

GoldTotalVariation::GoldTotalVariation(HostOperator normal, HostVector b, Shape shape,
                                       const AdmmSettings& settings)
    : normal_(std::move(normal)),
      b_(std::move(b)),
      shape_(std::move(shape)),
      settings_(settings),
      x_(b_.size()),
      split_(b_.size() * shape_.size()),
      multipliers_(split_.size()) {}

template <class Action>
void GoldTotalVariation::for_each_difference(const Action& action) const {
  std::size_t step = x_.size();
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const std::size_t period = step;
    step /= shape_[axis];
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const std::size_t next = i / period * period + (i + step) % period;
      action(i, next, next * shape_.size() + axis);
    }
  }
}

HostVector GoldTotalVariation::differences(const HostVector& image) const {
  HostVector result(split_.size());
  for_each_difference([&](std::size_t i, std::size_t next, std::size_t at) {
    result[at] = image[next] - image[i];
  });
  return result;
}

void GoldTotalVariation::add_pull(const HostVector& values, HostVector& image) const {
  for_each_difference([&](std::size_t i, std::size_t next, std::size_t at) {
    image[next] += settings_.penalty * values[at];
    image[i] -= settings_.penalty * values[at];
  });
}

void GoldTotalVariation::iterate() {
  HostVector sparse = differences(x_);
  for (std::size_t first = 0; first < sparse.size(); first += shape_.size()) {
    double norm = 0;
    for (std::size_t i = first; i < first + shape_.size(); ++i) {
      sparse[i] = admm_relaxation * sparse[i] + (1 - admm_relaxation) * split_[i] + multipliers_[i];
      norm = std::hypot(norm, std::abs(sparse[i]));
    }
    const double shrunk = std::max(norm - settings_.weight / settings_.penalty, 0.0);
    for (std::size_t i = first; i < first + shape_.size(); ++i) {
      split_[i] = shrunk > 0 ? sparse[i] * (shrunk / norm) : 0;
      multipliers_[i] = sparse[i] - split_[i];
      sparse[i] = split_[i] - multipliers_[i];
    }
  }
  HostVector right_side = b_;
  add_pull(sparse, right_side);
  const auto system = [&](const HostVector& image) {
    HostVector result = normal_(image);
    add_pull(differences(image), result);
    return result;
  };
  GoldConjugateGradients inner(system, right_side, x_);
  for (std::size_t step = 0; step < settings_.cg_steps; ++step) inner.step();
  x_ = inner.solution();
}

}  // namespace beamcl
