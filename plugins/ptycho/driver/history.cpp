#include "ptycho/driver/history.hpp"

#include <algorithm>

namespace beamcl::ptycho {
namespace {

constexpr std::size_t stall_iterations = 20;
constexpr double stall_change = 1e-3;
constexpr double clear_change = 0.02;
// Within this factor of the tolerance, estimates are checked every few iterations.
constexpr double near_tolerance = 1.25;
constexpr std::size_t iterations_between_checks = 10;

void require_finite(double residual, std::size_t iteration) {
  if (std::isfinite(residual)) return;
  fail<NumericalError>(
      "the residual became {} in iteration {}; check the scale of the frames and of the probe",
      residual, iteration);
}

}  // namespace

void History::add_estimate(double residual) {
  require_finite(residual, iterations() + 1);
  estimates_.push_back(residual);
}

void History::set_exact(double residual) {
  require_finite(residual, iterations());
  exact_ = residual;
  exact_after_ = iterations();
  if (!estimates_.empty() && estimates_.back() > 0) calibration_ = residual / estimates_.back();
}

bool History::needs_exact() const {
  const double tolerance = options_.tolerance.value_or(0);
  if (tolerance == 0) return false;
  const bool check_is_due =
      !exact_after_ || iterations() >= *exact_after_ + iterations_between_checks;
  return !exact_after_ || latest() <= tolerance * (check_is_due ? near_tolerance : 1);
}

bool History::is_unfinished() const {
  if (has_converged_) return !*has_converged_;
  if (options_.final_beta) return false;
  return iterations() <= stall_iterations ||
         estimates_.end()[-1 - static_cast<int>(stall_iterations)] >
             (1 + clear_change) * estimates_.back();
}

bool History::has_stalled() const {
  if (has_converged_) return *has_converged_;
  // A rising beta has yet to lower the residual.
  if (iterations() <= restart_ + stall_iterations || options_.final_beta) return false;
  const auto [low, high] =
      std::minmax_element(estimates_.end() - stall_iterations - 1, estimates_.end());
  return *high - *low <= stall_change * *low;
}

std::string History::stop_reason() const {
  if (options_.tolerance > 0 && is_exact() && exact_ <= *options_.tolerance) return "tolerance";
  if (iterations() >= options_.iterations) return "iterations";
  if (!options_.tolerance && has_stalled()) return "stalled";
  return "";
}

std::vector<double> History::residuals() const {
  std::vector<double> values = estimates_;
  for (double& value : values) value *= calibration_;
  if (!values.empty()) values.back() = latest();
  return values;
}

}  // namespace beamcl::ptycho
