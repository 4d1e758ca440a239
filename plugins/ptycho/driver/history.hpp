// The residuals of a run, the decision to stop, and the result that reports them.
#pragma once

#include "ptycho/data/counts.hpp"

namespace beamcl::ptycho {

class History {
 public:
  History(const Options& options, const State& state)
      : options_(options),
        estimates_(state.residuals),
        calibration_(state.calibration),
        restart_(state.restart) {}
  void save(State& state) const {
    state.residuals = estimates_;
    state.calibration = calibration_;
  }

  // Throws NumericalError on NaN or infinity.
  void add_estimate(double residual);
  // Rescales the estimates, past and future, so that the latest equals `residual`.
  void set_exact(double residual);

  // Whether the tolerance may have been reached, which only an exact residual can decide.
  bool needs_exact() const;
  bool is_exact() const { return exact_after_ == estimates_.size(); }
  // Why to stop now: "tolerance", "stalled" or "iterations"; else empty.
  std::string stop_reason() const;

  std::size_t iterations() const { return estimates_.size(); }
  double latest() const { return is_exact() ? exact_ : estimates_.back() * calibration_; }
  std::vector<double> residuals() const;
  Progress progress() const {
    return {iterations(), options_.iterations, {{"residual", latest()}}};
  }

 private:
  bool has_stalled() const;

  Options options_;
  std::vector<double> estimates_;
  double calibration_;
  std::size_t restart_;
  double exact_ = 0;
  std::optional<std::size_t> exact_after_;
};

// The history must end on an exact residual. A run with no reason to stop was cancelled.
Result make_result(const Problem& problem, const Summary& summary, const State& state,
                   const Array& coverage, const History& history);

}  // namespace beamcl::ptycho
