// Divides the frames among the devices, and runs the iteration on each.
#include <numeric>

#include "algorithms.hpp"
#include "parallel.hpp"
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
    const Start start = make_start(problem_, summary);
    Result result;
    run_ranks(workers_.size(), [&](Communicator& ranks) {
      Worker& worker = *workers_[ranks.rank()];
      worker.load(counts, start);
      std::vector<double> seconds;
      const History history = run(worker, ranks, summary, progress, seconds);
      if (ranks.rank() != 0) return;
      result = make_result(problem_, summary, start, worker.download(), history);
      if (!seconds.empty()) result.figures["seconds_per_iteration"] = median(seconds);
    });
    describe_devices(result);
    return result;
  }

 private:
  // Ranks exchange until each has seen the others' probe sums, and always at the end.
  bool syncs(std::size_t iteration) const {
    return iteration <= iterations_with_held_probe || (iteration + 1) % sync_every_ == 0 ||
           iteration + 1 == problem_.options.iterations;
  }

  // Every rank sees the same residuals, and so takes the same decisions.
  History run(Worker& worker, Communicator& ranks, const Summary& summary,
              const ProgressCallback& progress, std::vector<double>& seconds) const {
    const auto take_residuals = [&](std::size_t step) {
      std::vector<double> values = worker.take_misfits();
      ranks.sum(values);
      const double sampled = static_cast<double>(ceil_div(problem_.frames, step)) /
                             static_cast<double>(problem_.frames);
      for (double& value : values) value = std::sqrt(value / (sampled * summary.total));
      return values;
    };
    History history(problem_.options);
    const auto make_exact = [&] {
      worker.measure(1);
      history.set_exact(take_residuals(1)[0]);
    };

    const std::size_t step = sampling_step(problem_.frames, summary.empty_frames);
    Stopwatch watch;
    for (std::size_t iteration = 0; history.stop_reason().empty(); ++iteration) {
      worker.iterate(iteration, ranks, syncs(iteration));
      worker.measure(step);
      if (!syncs(iteration)) continue;
      const std::vector<double> estimates = take_residuals(step);
      for (const double estimate : estimates) history.add_estimate(estimate);
      if (history.needs_exact()) make_exact();
      seconds.push_back(watch.lap() / static_cast<double>(estimates.size()));
      if (ranks.any(ranks.rank() == 0 && !progress(history.progress()))) break;
    }
    if (!history.is_exact()) make_exact();
    if (history.iterations() == 0) worker.sum_object(ranks, true);
    return history;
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
};

}  // namespace

std::unique_ptr<Algorithm> make_solver(Problem problem, const Devices& devices) {
  return std::make_unique<Solver>(std::move(problem), devices);
}

}  // namespace beamcl::ptycho
