#include "ptycho/driver/iteration_loop.hpp"

#include <algorithm>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"

namespace beamcl::ptycho {
namespace {

// The running residual comes from every step-th frame: 16 frames or more, and 1.6% or more.
// An odd step seldom keeps to one column of a raster.
std::size_t sampling_step(std::size_t frames, const std::vector<std::size_t>& empty) {
  std::size_t step = (std::clamp<std::size_t>(frames / 16, 1, 64) - 1) | 1U;
  const auto is_sampled = [&](std::size_t frame) { return frame % step == 0; };
  // Empty frames say nothing of the fit.
  while (step > 1 &&
         2 * static_cast<std::size_t>(std::count_if(empty.begin(), empty.end(), is_sampled)) >
             frames / step)
    step -= 2;
  return step;
}

// Every rank sees the same residuals, and so takes the same decisions.
class IterationLoop {
 public:
  IterationLoop(const Stage& run, Solver& solver, Communicator& ranks)
      : run_(run),
        problem_(run.problem),
        options_(problem_.options),
        solver_(solver),
        ranks_(ranks),
        history_(options_, run.start),
        step_(run.is_gold || solver.measures_all_frames()
                  ? 1
                  : sampling_step(problem_.frames, run.summary.excluded_frames)) {}

  // The result is empty but on the first rank of each process.
  std::variant<Result, State> run() {
    solver_.load(run_.counts, run_.summary, run_.start, step_);
    history_.set_converged(has_converged());
    Stopwatch watch;
    for (std::size_t iteration = history_.iterations(); history_.stop_reason().empty();
         ++iteration) {
      if (run_.hands_over && run_.hands_over(history_)) return state_for_handover();
      const std::uint64_t sent_before = ranks_.bytes_sent();
      const bool ranks_agree = solver_.iterate(iteration, ranks_);
      solver_.measure(true, ranks_);
      if (!ranks_agree) continue;
      const std::vector<double> estimates = take_residuals(step_);
      for (const double estimate : estimates) history_.add_estimate(estimate);
      history_.set_converged(has_converged());
      if (run_.is_gold && !solver_.measures_all_frames()) history_.set_exact(estimates[0]);
      if (history_.needs_exact()) make_exact(history_);
      seconds_.push_back(watch.lap() / static_cast<double>(estimates.size()));
      exchanged_ = static_cast<double>(ranks_.bytes_sent() - sent_before);
      const auto action = agree_on_next_action();
      if (action == stop) break;
      if (action == go_on) continue;
      const Result so_far = result(history_, action == save);
      const Checkpoints& checkpoints = run_.execution.checkpoints;
      if (ranks_.thread() == 0) (action == save ? checkpoints.save : checkpoints.show)(so_far);
      watch.lap();
    }
    return result(history_);
  }

 private:
  // The ranks follow the highest.
  enum NextAction : int { go_on, show, save, stop, look };

  // A stage that will hand over has not finished the run, however still its residual stands.
  std::optional<bool> has_converged() const {
    return run_.hands_over ? false : solver_.has_converged();
  }

  State state_for_handover() {
    make_exact(history_);
    State state = run_.start;
    solver_.save(ranks_, state);
    state.of_solver.clear();
    state.residuals = history_.residuals();
    state.calibration = 1;
    return state;
  }

  // The progress callback may look at the run any number of times, and each look needs all ranks.
  NextAction agree_on_next_action() {
    const NextAction own = own_next_action();
    for (;; result(history_, false)) {
      if (const auto action = static_cast<NextAction>(ranks_.max(own)); action != look)
        return action;
    }
  }

  NextAction own_next_action() {
    if (ranks_.thread() != 0) return go_on;
    const Checkpoints& checkpoints = run_.execution.checkpoints;
    const auto current = [this] {
      ranks_.max(look);
      return result(history_, false);
    };
    if (!report_with_current(run_.execution, history_.progress(), current)) return stop;
    if (!history_.stop_reason().empty()) return go_on;
    if (checkpoints.is_due && checkpoints.is_due()) return save;
    return checkpoints.is_view_due && checkpoints.is_view_due() ? show : go_on;
  }

  std::vector<double> take_residuals(std::size_t step) {
    std::vector<double> values = solver_.take_misfits();
    ranks_.sum(values);
    const double sampled =
        static_cast<double>(ceil_div(problem_.frames, step)) / static_cast<double>(problem_.frames);
    for (double& value : values) value = std::sqrt(value / (sampled * run_.summary.total));
    return values;
  }

  void make_exact(History& history) {
    solver_.measure(false, ranks_);
    history.set_exact(take_residuals(1)[0]);
  }

  Result result(History history, bool may_go_on = true) {
    if (!history.is_exact()) make_exact(history);
    const Array coverage = solver_.coverage(ranks_);
    FrameFits fits = solver_.frame_fits(ranks_);
    ranks_.sum(fits.misfits);
    ranks_.sum(fits.of_noise);
    const bool has_iterated = !seconds_.empty();
    State state = run_.start;
    if (!may_go_on || (!history.stop_reason().empty() && !options_.keep_state)) {
      state.of_solver.clear();
    } else if (has_iterated) {
      state.of_solver = solver_.own_state(ranks_);
    }
    solver_.save(ranks_, state);
    Numbers exchanged{exchanged_};
    ranks_.sum(exchanged);
    if (ranks_.thread() != 0) return {};
    history.save(state);
    Result result = make_result(problem_, run_.summary, state, coverage, fits, history);
    result.figures.merge(solver_.choices());
    result.figures.merge(Settings(run_.figures));
    if (has_iterated && !run_.is_gold) result.figures["seconds_per_iteration"] = typical_seconds();
    if (ranks_.size() > 1)
      result.figures["exchanged_bytes"] = static_cast<std::int64_t>(exchanged[0]);
    return result;
  }

  // The median, unless corrections make some iterations longer by design.
  double typical_seconds() const {
    if (!options_.is_projection() || (!options_.refine_positions && !options_.background))
      return median(seconds_);
    const auto rest = std::span(seconds_).subspan(seconds_.size() > 1 ? 1 : 0);
    return std::accumulate(rest.begin(), rest.end(), 0.0) / static_cast<double>(rest.size());
  }

  const Stage& run_;
  const Problem& problem_;
  const Options& options_;
  Solver& solver_;
  Communicator& ranks_;
  History history_;
  std::size_t step_;
  std::vector<double> seconds_;
  // By this rank, in the last iteration that had an exchange.
  double exchanged_ = 0;
};

}  // namespace

std::variant<Result, State> run_stage(const Stage& stage, Solvers& solvers) {
  std::variant<Result, State> outcome;
  stage.problem.processes.run_ranks(solvers.size(), [&](Communicator& ranks) {
    auto own = IterationLoop(stage, solvers.at(ranks.thread()), ranks).run();
    if (ranks.thread() == 0) outcome = std::move(own);
  });
  return outcome;
}

}  // namespace beamcl::ptycho
