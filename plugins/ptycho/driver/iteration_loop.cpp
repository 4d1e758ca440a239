#include "ptycho/driver/iteration_loop.hpp"

#include <algorithm>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ptycho/driver/history.hpp"
#include "ptycho/start/start.hpp"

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

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// What all the ranks of a process share in one execute().
struct SharedRunData {
  const Problem& problem;
  const Counts& counts;
  const Summary& summary;
  const Execution& execution;
  const State& start;
  // For every result of the run.
  Settings figures;
  bool is_gold;
};

// Every rank sees the same residuals, and so takes the same decisions.
class IterationLoop {
 public:
  IterationLoop(const SharedRunData& run, Solver& solver, Communicator& ranks)
      : run_(run),
        problem_(run.problem),
        options_(problem_.options),
        solver_(solver),
        ranks_(ranks),
        history_(options_, run.start),
        step_(run.is_gold ? 1 : sampling_step(problem_.frames, run.summary.empty_frames)) {}

  // The result is empty but on the first rank of each process.
  Result run() {
    solver_.load(run_.counts, run_.start, step_);
    Stopwatch watch;
    for (std::size_t iteration = history_.iterations(); history_.stop_reason().empty();
         ++iteration) {
      const std::uint64_t sent_before = ranks_.bytes_sent();
      const bool ranks_agree = solver_.iterate(iteration, ranks_);
      solver_.measure(true);
      if (!ranks_agree) continue;
      const std::vector<double> estimates = take_residuals(step_);
      for (const double estimate : estimates) history_.add_estimate(estimate);
      if (run_.is_gold) history_.set_exact(estimates[0]);
      if (history_.needs_exact()) make_exact(history_);
      seconds_.push_back(watch.lap() / static_cast<double>(estimates.size()));
      exchanged_ = static_cast<double>(ranks_.bytes_sent() - sent_before);
      const auto action = static_cast<NextAction>(ranks_.max(own_next_action()));
      if (action == stop) break;
      if (action != save) continue;
      const Result saved = result(history_);
      if (ranks_.thread() == 0) run_.execution.checkpoints.save(saved);
      watch.lap();
    }
    return result(history_);
  }

 private:
  // The ranks follow the highest.
  enum NextAction : int { go_on, save, stop };

  NextAction own_next_action() const {
    if (ranks_.thread() != 0) return go_on;
    if (!run_.execution.progress(history_.progress())) return stop;
    const auto& is_due = run_.execution.checkpoints.is_due;
    return is_due && history_.stop_reason().empty() && is_due() ? save : go_on;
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
    solver_.measure(false);
    history.set_exact(take_residuals(1)[0]);
  }

  Result result(History history) {
    if (!history.is_exact()) make_exact(history);
    const Array coverage = solver_.coverage(ranks_);
    const bool has_iterated = !seconds_.empty();
    State state = run_.start;
    if (!history.stop_reason().empty() && !options_.keep_state) {
      state.of_solver.clear();
    } else if (has_iterated) {
      state.of_solver = solver_.own_state(ranks_);
    }
    solver_.save(ranks_, state);
    Numbers exchanged{exchanged_};
    ranks_.sum(exchanged);
    if (ranks_.thread() != 0) return {};
    history.save(state);
    Result result = make_result(problem_, run_.summary, state, coverage, history);
    result.figures.merge(Settings(run_.figures));
    if (has_iterated && !run_.is_gold) result.figures["seconds_per_iteration"] = typical_seconds();
    if (ranks_.size() > 1)
      result.figures["exchanged_bytes"] = static_cast<std::int64_t>(exchanged[0]);
    return result;
  }

  // The median, unless corrections make some iterations longer by design.
  double typical_seconds() const {
    if (!options_.refine_positions && !options_.background) return median(seconds_);
    const auto rest = std::span(seconds_).subspan(seconds_.size() > 1 ? 1 : 0);
    return std::accumulate(rest.begin(), rest.end(), 0.0) / static_cast<double>(rest.size());
  }

  const SharedRunData& run_;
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

class SolverRun final : public Computation {
 public:
  SolverRun(Problem problem, const Devices& devices, const SolverEntry& entry)
      : problem_(std::move(problem)),
        devices_(devices),
        entry_(entry),
        solvers_(entry.make(problem_, devices)) {}

  Result execute(const Data& data, const Execution& execution) override {
    if (data.contains("positions") || is_moved_) move_scan(data);
    const Counts counts(problem_, data.arrays.at("frames"));
    const Summary summary = summarise(problem_, counts);
    const Start start = make_start(problem_, counts, summary, entry_);
    SharedRunData run{problem_,        counts, summary, execution, start.state, solvers_->figures(),
                      devices_.empty()};
    if (start.defocus) run.figures["defocus"] = *start.defocus;
    Result result;
    problem_.processes.run_ranks(solvers_->size(), [&](Communicator& ranks) {
      Result own = IterationLoop(run, solvers_->at(ranks.thread()), ranks).run();
      if (ranks.thread() == 0) result = std::move(own);
    });
    return result;
  }

 private:
  // After a failure it stays marked as moved, so the next call puts it right.
  void move_scan(const Data& data) {
    is_moved_ = true;
    const bool is_given = data.contains("positions");
    problem_.place_scan(is_given ? data.arrays.at("positions") : problem_.configured_positions);
    auto solvers = std::move(solvers_);
    if (solvers && !solvers->move_scan()) solvers.reset();
    solvers_ = solvers ? std::move(solvers) : entry_.make(problem_, devices_);
    is_moved_ = is_given;
  }

  Problem problem_;
  const Devices& devices_;
  const SolverEntry& entry_;
  std::unique_ptr<Solvers> solvers_;
  // From the configured positions.
  bool is_moved_ = false;
};

}  // namespace

std::unique_ptr<Computation> make_solver_run(Problem problem, const Devices& devices,
                                             const SolverEntry& solver) {
  return std::make_unique<SolverRun>(std::move(problem), devices, solver);
}

}  // namespace beamcl::ptycho
