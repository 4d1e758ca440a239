// Divides the frames among the devices, and runs the iteration on each.
#include <numeric>

#include "algorithms.hpp"
#include "history.hpp"
#include "parallel.hpp"
#include "start.hpp"
#include "worker.hpp"

namespace beamcl::ptycho {
namespace {

using Workers = std::vector<std::unique_ptr<Worker>>;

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

// Like devices get equal shares without a trial, which keeps their result repeatable.
std::vector<double> speeds_of(const Workers& workers) {
  const auto kind = [](const auto& worker) {
    const DeviceInfo& info = worker->device().info();
    return std::tie(info.name, info.compute_units, worker->kernel_form());
  };
  std::vector<double> speeds(workers.size(), 1);
  if (std::all_of(workers.begin(), workers.end(),
                  [&](const auto& worker) { return kind(worker) == kind(workers[0]); })) {
    return speeds;
  }
  run_threads(workers.size(), [&](std::size_t i) { speeds[i] = workers[i]->frames_per_second(); });
  return speeds;
}

std::vector<std::size_t> capacities_of(const Workers& workers, const Problem& problem) {
  std::vector<std::size_t> capacities;
  std::uint64_t needed = workers[0]->bytes_for(problem.frames);
  std::uint64_t available = 0;
  for (const auto& worker : workers) {
    capacities.push_back(worker->capacity());
    needed += worker->device().used_memory();
    available += worker->device().info().memory;
  }
  const auto fitting = std::accumulate(capacities.begin(), capacities.end(), std::size_t{0});
  if (fitting < problem.frames) {
    fail<DeviceMemoryError>(
        "too little device memory: {} frames of {} x {} need {}, and {} holds {} of them.\n"
        "Allow more memory, add devices, or leave frames out.",
        problem.frames, problem.rows, problem.columns, size_text(needed), size_text(available),
        fitting);
  }
  return capacities;
}

class Solver final : public Algorithm {
 public:
  Solver(Problem problem, const Devices& devices)
      : problem_(std::move(problem)),
        sync_every_(devices.size() > 1 ? problem_.options.sync_every : 1) {
    if (devices.empty()) {
      gold_ = make_gold(problem_);
      return;
    }
    for (const auto& device : devices) {
      workers_.push_back(std::make_unique<Worker>(*device, problem_, sync_every_ > 1));
    }
    const auto capacities = capacities_of(workers_, problem_);
    const auto shares = split_by_speed(problem_.frames, speeds_of(workers_), capacities);
    for (std::size_t i = 0; i < workers_.size(); ++i) workers_[i]->assign(shares[i]);
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    const Counts counts(problem_, data.at("frames"));
    const Summary summary = summarise(problem_, counts);
    const Start start = make_start(problem_, counts, summary);
    Result result;
    Array stack;
    run_ranks(std::max<std::size_t>(workers_.size(), 1), [&](Communicator& ranks) {
      Engine& engine = gold_ ? *gold_ : *workers_[ranks.rank()];
      Checkpoint state = start.state;
      engine.load(counts, state);
      std::vector<double> seconds;
      const History history = run(engine, ranks, summary, state, progress, seconds);
      const Array coverage = engine.coverage(ranks, !seconds.empty());
      const bool keeps_stack = history.stop_reason().empty() || problem_.options.keep_state;
      state.stack = keeps_stack ? state.stack : Array();
      if (keeps_stack && !seconds.empty()) state.stack = gather_stack(engine, ranks, stack);
      if (ranks.rank() != 0) return;
      engine.download(state);
      history.save(state);
      result = make_result(problem_, summary, state, coverage, history);
      if (!seconds.empty() && !gold_) result.figures["seconds_per_iteration"] = typical(seconds);
    });
    if (start.defocus) result.figures["defocus"] = *start.defocus;
    if (!gold_) describe_devices(result);
    return result;
  }

 private:
  // Ranks exchange until each has seen the others' probe sums, and always at the end.
  bool syncs(std::size_t iteration, std::size_t first) const {
    return iteration <= iterations_with_held_probe || iteration == first ||
           (iteration + 1) % sync_every_ == 0 || iteration + 1 == problem_.options.iterations ||
           problem_.options.corrects_after(iteration);
  }

  // Every rank sees the same residuals and sums, and so takes the same decisions.
  History run(Engine& engine, Communicator& ranks, const Summary& summary, Checkpoint& state,
              const ProgressCallback& progress, std::vector<double>& seconds) const {
    const auto take_residuals = [&](std::size_t step) {
      std::vector<double> values = engine.take_misfits();
      ranks.sum(values);
      const double sampled = static_cast<double>(ceil_div(problem_.frames, step)) /
                             static_cast<double>(problem_.frames);
      for (double& value : values) value = std::sqrt(value / (sampled * summary.total));
      return values;
    };
    History history(problem_.options, state);
    const auto make_exact = [&] {
      engine.measure(1);
      history.set_exact(take_residuals(1)[0]);
    };

    const std::size_t step = gold_ ? 1 : sampling_step(problem_.frames, summary.empty_frames);
    const std::size_t first = history.iterations();
    Stopwatch watch;
    for (std::size_t iteration = first; history.stop_reason().empty(); ++iteration) {
      engine.iterate(iteration, ranks, syncs(iteration, first));
      if (problem_.options.corrects_after(iteration)) correct(engine, ranks, iteration, state);
      engine.measure(step);
      if (!syncs(iteration, first)) continue;
      const std::vector<double> estimates = take_residuals(step);
      for (const double estimate : estimates) history.add_estimate(estimate);
      if (gold_) history.set_exact(estimates[0]);
      if (history.needs_exact()) make_exact();
      seconds.push_back(watch.lap() / static_cast<double>(estimates.size()));
      if (ranks.any(ranks.rank() == 0 && !progress(history.progress()))) break;
    }
    if (!history.is_exact()) make_exact();
    return history;
  }

  void correct(Engine& engine, Communicator& ranks, std::size_t iteration,
               Checkpoint& state) const {
    if (problem_.options.background) {
      std::vector<float> sums = engine.sum_background();
      ranks.sum(sums);
      correct_background(sums, state.background);
      engine.set_background(state.background);
    }
    if (!problem_.options.refine_positions) return;
    std::vector<PositionSums> sums = engine.sum_slopes();
    ranks.sum(std::span(sums[0].pull.data(), sums.size() * sizeof(PositionSums) / sizeof(float)));
    correct_positions(problem_, sums, problem_.options.beta_at(iteration), state.positions);
    engine.move_to(state.positions);
  }

  // The ranks share `stack`, and wait for each other around their writes to it.
  Array gather_stack(Engine& engine, Communicator& ranks, Array& stack) const {
    if (ranks.rank() == 0)
      stack = Array(DType::complex64,
                    {problem_.frames, problem_.options.waves(), problem_.rows, problem_.columns});
    ranks.any(false);
    engine.download_stack(stack);
    ranks.any(false);
    return stack;
  }

  // The median, unless corrections make some iterations longer by design.
  double typical(const std::vector<double>& seconds) const {
    if (!problem_.options.refine_positions && !problem_.options.background) return median(seconds);
    const auto rest = std::span(seconds).subspan(seconds.size() > 1 ? 1 : 0);
    return std::accumulate(rest.begin(), rest.end(), 0.0) / static_cast<double>(rest.size());
  }

  void describe_devices(Result& result) const {
    std::vector<std::string> forms;
    std::vector<std::string> shares;
    std::uint64_t bytes = 0;
    for (const auto& worker : workers_) {
      forms.push_back(worker->kernel_form());
      shares.push_back(std::to_string(worker->share().count));
      bytes += worker->device().used_memory();
    }
    result.figures["kernels"] = joined(forms, ",");
    result.figures["frames_per_device"] = joined(shares, ",");
    result.figures["device_bytes"] = static_cast<std::int64_t>(bytes);
  }

  Problem problem_;
  std::size_t sync_every_;
  Workers workers_;
  std::unique_ptr<Engine> gold_;
};

}  // namespace

std::unique_ptr<Algorithm> make_solver(Problem problem, const Devices& devices) {
  return std::make_unique<Solver>(std::move(problem), devices);
}

}  // namespace beamcl::ptycho
