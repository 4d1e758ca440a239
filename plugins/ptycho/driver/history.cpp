#include "ptycho/driver/history.hpp"

#include "base/elements.hpp"
#include "ptycho/model/modes.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t stall_iterations = 20;
constexpr double stall_change = 1e-3;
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

bool History::has_stalled() const {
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

Result make_result(const Problem& problem, const Summary& summary, const State& state,
                   const Array& coverage, const History& history) {
  const Options& options = problem.options;
  std::vector<RowColumn> used = state.positions;
  double moved = 0;
  for (std::size_t frame = 0; frame < used.size(); ++frame) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      moved += std::pow(used[frame][axis] - problem.positions[frame][axis], 2);
      if (!options.subpixel) used[frame][axis] = std::round(used[frame][axis]);
    }
  }
  // The iteration treats any unitary mixture of the modes alike, so once is enough.
  auto modes = to_vector<Complex>(state.probe);
  const Numbers powers = orthogonalise(modes, problem.frame_pixels());
  const Array& given = problem.probe;
  const std::string reason = history.stop_reason();
  Result result{
      .arrays = {{"object", state.object},
                 {"probe", options.fix_probe
                               ? given.converted(given.dtype())
                               : to_array(modes, state.probe.shape()).converted(DType::complex64)},
                 {"coverage", coverage},
                 {"positions", as_array(used)},
                 {"origin", as_array({problem.origin}).reshaped({2})},
                 {"residual", to_array(history.residuals(), {history.iterations()})},
                 {"state", state.bytes()}},
      .figures = {{"residual", history.latest()},
                  {"iterations", static_cast<std::int64_t>(history.iterations())},
                  {"stopped_by", reason.empty() ? "cancel" : reason},
                  {"frames", static_cast<std::int64_t>(problem.frames)},
                  {"masked_samples", static_cast<std::int64_t>(summary.masked_samples)},
                  {"probe_scale", state.probe_scale}},
      .cancelled = reason.empty()};
  if (options.modes > 1) result.figures["mode_powers"] = powers;
  if (options.refine_positions)
    result.figures["rms_shift"] = std::sqrt(moved / static_cast<double>(used.size()));
  if (options.background)
    result.arrays["background"] = to_array(state.background, {problem.rows, problem.columns});
  if (options.orientation != Orientation::as_given || options.find_orientation) {
    result.figures["orientation"] =
        orientation_names()[static_cast<std::size_t>(options.orientation)];
  }
  return result;
}

}  // namespace beamcl::ptycho
