#include "ops/linalg/solvers.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/linalg/conjugate_gradients.cl.hpp"

namespace beamcl {
namespace {

Grid grid_for_systems(const Device& device, std::size_t length, std::size_t systems) {
  const std::size_t groups =
      std::min<std::size_t>(ceil_div(length, 2048), device.is_cpu() ? 128 : 512);
  return {{groups, systems}, device.is_cpu() ? 1 : device.group_size(256)};
}

}  // namespace

ConjugateGradients::ConjugateGradients(Algebra& algebra, LinearOperator a, std::size_t systems)
    : algebra_(algebra),
      a_(std::move(a)),
      length_(a_.inputs / systems),
      grid_(grid_for_systems(algebra.device(), length_, systems)),
      program_(
          algebra.device(),
          {{"GROUP_SIZE", macro(grid_.group_size)}, {"SOLVED", solved_residual * solved_residual}},
          {kernels::complex, kernels::conjugate_gradients}),
      inner_product_(program_.kernel("inner_product")),
      advance_(program_.kernel("advance")),
      turn_(program_.kernel("turn")) {
  for (Buffer* vector : {&r_, &p_, &ap_}) *vector = algebra.zeros(a_.inputs);
  for (Buffer* parts : {&bb_, &rr_, &next_rr_, &pap_})
    *parts = algebra.zeros(grid_.groups[0] * systems);
}

void ConjugateGradients::start(const Buffer& b, const Buffer& x) {
  a_.forward(x, ap_);
  algebra_.combine(r_, 1.0, b, -1.0, ap_);
  begin_search(b);
}

void ConjugateGradients::start_from_zero(const Buffer& b, const Buffer& x) {
  algebra_.device().zero(x);
  algebra_.device().copy(b, r_);
  begin_search(b);
}

void ConjugateGradients::begin_search(const Buffer& b) {
  algebra_.device().copy(r_, p_);
  inner_product_(grid_, b, b, bb_, length_);
  inner_product_(grid_, r_, r_, rr_, length_);
}

void ConjugateGradients::step(const Buffer& x) {
  a_.forward(p_, ap_);
  inner_product_(grid_, p_, ap_, pap_, length_);
  advance_(grid_, x, r_, p_, ap_, bb_, rr_, pap_, next_rr_, length_);
  turn_(grid_, p_, r_, rr_, next_rr_, length_);
  std::swap(rr_, next_rr_);
}

double ConjugateGradients::norm_of(const Buffer& x) {
  inner_product_(grid_, x, x, pap_, length_);
  std::vector<float> parts(pap_.bytes() / sizeof(float));
  algebra_.device().read(pap_, parts);
  return std::sqrt(std::accumulate(parts.begin(), parts.end(), 0.0));
}

Admm::Admm(Algebra& algebra, const LinearOperator& normal, LinearOperator sparsifier,
           std::size_t group, std::size_t systems)
    : algebra_(algebra),
      sparsifier_(std::move(sparsifier)),
      group_(group),
      sparse_(algebra.zeros(sparsifier_.outputs)),
      split_(algebra.zeros(sparsifier_.outputs)),
      multipliers_(algebra.zeros(sparsifier_.outputs)),
      pull_(algebra.zeros(normal.inputs)),
      right_side_(algebra.zeros(normal.inputs)),
      inner_(algebra,
             LinearOperator::self_adjoint(normal.inputs,
                                          [this, normal](const Buffer& from, const Buffer& to) {
                                            normal.forward(from, to);
                                            sparsifier_.forward(from, sparse_);
                                            sparsifier_.adjoint(sparse_, pull_);
                                            algebra_.combine(to, 1.0, to, settings_.penalty, pull_);
                                          }),
             systems) {}

double Admm::norm_after_one_step(const Buffer& b, const Buffer& x) {
  settings_.penalty = 0;
  inner_.start_from_zero(b, x);
  inner_.step(x);
  return inner_.norm_of(x);
}

void Admm::start(const AdmmSettings& settings, const Buffer& x) {
  settings_ = settings;
  is_first_ = true;
  for (const Buffer* vector : std::array<const Buffer*, 3>{&x, &split_, &multipliers_})
    algebra_.device().zero(*vector);
}

// (A^H A + penalty T^H T) x = b + penalty T^H (split - multipliers)
void Admm::iterate(const Buffer& b, const Buffer& x) {
  if (std::exchange(is_first_, false)) {
    inner_.start_from_zero(b, x);
  } else {
    sparsifier_.forward(x, sparse_);
    algebra_.shrink_groups(sparse_, split_, multipliers_, group_,
                           settings_.weight / settings_.penalty, admm_relaxation);
    sparsifier_.adjoint(sparse_, pull_);
    algebra_.combine(right_side_, 1.0, b, settings_.penalty, pull_);
    inner_.start(right_side_, x);
  }
  for (std::size_t step = 0; step < settings_.cg_steps; ++step) inner_.step(x);
}

}  // namespace beamcl
