#include "ops/optics/wave_sum_runner.hpp"

#include <algorithm>
#include <utility>

namespace beamcl {
namespace {

// Sorting the points and planning the transforms.
constexpr double fast_setup_seconds = 0.15;
constexpr double seconds_between_reports = 0.1;

}  // namespace

std::vector<std::size_t> sample_of(std::size_t count, std::size_t most) {
  std::vector<std::size_t> indices(std::min(count, most));
  for (std::size_t i = 1; i < indices.size(); ++i)
    indices[i] = i * (count - 1) / (indices.size() - 1);
  return indices;
}

WaveSumRunner::WaveSumRunner(Shares shares, SumMethod asked, Log log)
    : shares_(std::move(shares)), asked_(asked), log_(std::move(log)) {
  if (asked_ != SumMethod::fast) {
    for (const auto& share : shares_) share->prepare_direct();
  }
  if (asked_ != SumMethod::direct) choose();
}

void WaveSumRunner::choose() {
  const bool is_forced = asked_ == SumMethod::fast;
  double direct_seconds = 0;
  for (const auto& share : shares_)
    direct_seconds = std::max(direct_seconds, share->direct_seconds());
  if (!is_forced && direct_seconds < fast_setup_seconds) return;
  std::vector<std::size_t> terms;
  for (const auto& share : shares_) {
    const auto plan = share->plan_fast();
    if (!plan && is_forced) {
      throw DataError(
          "the fast method cannot meet the tolerance: the waves' curvatures differ too "
          "much over these extents; use the direct method");
    }
    if (!plan || (!is_forced && fast_setup_seconds + plan->seconds > direct_seconds)) return;
    terms.push_back(plan->terms);
  }
  try {
    for (const auto& share : shares_) share->prepare_fast();
    terms_ = terms;
  } catch (const Error& error) {
    if (is_forced) throw;
    for (const auto& share : shares_) share->drop_fast();
    log_.info("taking the direct sum, since the fast method fails here: {}", error.what());
  }
}

bool WaveSumRunner::sum(Range sources, std::size_t targets, std::span<Complex> field,
                        const GoOn& go_on) {
  if (terms_.empty()) return sum_directly(sources, targets, field, go_on);
  if (!sum_terms(sources, field, go_on)) return false;
  if (!passes_check(sources, field)) {
    fell_back_ = true;
    return sum_directly(sources, targets, field, go_on);
  }
  summed_ += sources.count;
  return go_on(sources.count);
}

bool WaveSumRunner::sum_directly(Range sources, std::size_t targets, std::span<Complex> field,
                                 const GoOn& go_on) {
  double rate = 0;
  for (const auto& share : shares_) {
    share->clear();
    rate += share->precision().pairs_per_second(share->device());
  }
  const auto step = static_cast<std::size_t>(seconds_between_reports * rate) / targets;
  bool going = true;
  for (const Range some : pieces(sources, std::max<std::size_t>(step, 64))) {
    for (const auto& share : shares_) share->add_sources(some);
    finish();
    summed_ += some.count;
    going = go_on(some.end() - sources.first);
    if (!going) break;
  }
  read(field);
  return going;
}

bool WaveSumRunner::sum_terms(Range sources, std::span<Complex> field, const GoOn& go_on) {
  for (const auto& share : shares_) share->clear();
  const std::size_t most = std::ranges::max(terms_);
  for (std::size_t term = 0; term < most; ++term) {
    if (term > 0 && !go_on(sources.count * term / most)) return false;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      if (term < terms_[i]) shares_[i]->add_term(term, sources);
    }
    for (const auto& share : shares_) share->device().keep_pace();
  }
  read(field);
  return true;
}

bool WaveSumRunner::passes_check(Range sources, std::span<const Complex> field) {
  double error = 0;
  for (const auto& share : shares_) error = std::max(error, share->sampled_error(sources, field));
  const double relative = std::isinf(peak_) ? peak_ : error == 0 ? 0 : error / peak_;
  const double tolerance = shares_[0]->precision().tolerance;
  checked_error_ = std::max(checked_error_, relative);
  // The sample may miss the worst target.
  if (relative <= 0.7 * tolerance) return true;
  const std::string finding = fmt::format(
      "the fast method is off by {:.1e} of the peak at a sample of points, with a tolerance of "
      "{:g}",
      relative, tolerance);
  if (asked_ == SumMethod::fast) fail<NumericalError>("{}; use the direct method", finding);
  log_.warn("{}; taking the direct sum", finding);
  return false;
}

void WaveSumRunner::read(std::span<Complex> field) {
  peak_ = 0;
  for (const auto& share : shares_) peak_ = std::max(peak_, share->read(field));
}

void WaveSumRunner::finish() const {
  for (const auto& share : shares_) check(clFlush(share->device().queue()), "start a sum");
  for (const auto& share : shares_) share->device().finish();
}

Settings WaveSumRunner::take_figures(const std::string& sources_name) {
  const bool was_fast = !std::exchange(fell_back_, false) && !terms_.empty();
  const double checked_error = std::exchange(checked_error_, 0);
  Settings figures{
      {"method", was_fast ? "fast" : "direct"},
      {"precision", shares_[0]->precision().name()},
      {sources_name + "_summed", static_cast<std::int64_t>(std::exchange(summed_, 0))}};
  if (was_fast) {
    figures["terms"] = static_cast<std::int64_t>(std::ranges::max(terms_));
    figures["checked_error"] = checked_error;
  }
  return figures;
}

void WaveSumRunner::warn_of_rounding(const TermSizes& sizes, double peak) const {
  const auto& roughest = *std::ranges::max_element(shares_, {}, [](const auto& share) {
    return std::pair(!share->precision().in_double, share->precision().phase_rounding);
  });
  roughest->precision().warn_of_rounding(log_, sizes, peak);
}

}  // namespace beamcl
