// The residuals of a run, and the decision to stop.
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
  // From a solver that judges this itself.
  void set_converged(std::optional<bool> has_converged) { has_converged_ = has_converged; }

  // Whether the tolerance may have been reached, which only an exact residual can decide.
  bool needs_exact() const;
  bool is_exact() const { return exact_after_ == estimates_.size(); }
  // Why to stop now: "tolerance", "stalled" or "iterations"; else empty.
  std::string stop_reason() const;
  // Whether more iterations would clearly have improved the fit.
  bool is_unfinished() const;

  std::size_t iterations() const { return estimates_.size(); }
  double latest() const { return is_exact() ? exact_ : estimates_.back() * calibration_; }
  // As the solver gave it, and so the same in a resumed run.
  double latest_estimate() const { return estimates_.back(); }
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
  std::optional<bool> has_converged_;
  double exact_ = 0;
  std::optional<std::size_t> exact_after_;
};

}  // namespace beamcl::ptycho
