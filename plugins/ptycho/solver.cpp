// The iteration, as every rank runs it.
#include <numeric>
#include <utility>

#include "algorithms.hpp"
#include "crew.hpp"
#include "elements.hpp"
#include "history.hpp"
#include "host_memory.hpp"
#include "parallel.hpp"
#include "start.hpp"

namespace beamcl::ptycho {
namespace {

// On their way to a file.
constexpr double copies_of_saved_waves = 5;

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
struct Round {
  const Problem& problem;
  const Counts& counts;
  const Summary& summary;
  const Checkpoints& checkpoints;
  const ProgressCallback& progress;
  bool is_gold;
  bool has_room_for_waves;
  Array stack;
};

// Every rank sees the same residuals and sums, and so takes the same decisions.
class Rank {
 public:
  Rank(Round& round, Engine& engine, const FrameList& frames, Communicator& ranks, Checkpoint start)
      : round_(round),
        problem_(round.problem),
        options_(problem_.options),
        engine_(engine),
        frames_(frames),
        ranks_(ranks),
        state_(std::move(start)),
        history_(options_, state_),
        first_(history_.iterations()),
        step_(round.is_gold ? 1 : sampling_step(problem_.frames, round.summary.empty_frames)) {}

  // The result is empty but on the first rank of each process.
  Result run() {
    engine_.load(round_.counts, state_, step_);
    Stopwatch watch;
    for (std::size_t iteration = first_; history_.stop_reason().empty(); ++iteration) {
      const std::uint64_t sent_before = ranks_.bytes_sent();
      engine_.iterate(iteration, ranks_, syncs(iteration));
      if (options_.corrects_after(iteration)) correct(iteration);
      engine_.measure(true);
      if (!syncs(iteration)) continue;
      const std::vector<double> estimates = take_residuals(step_);
      for (const double estimate : estimates) history_.add_estimate(estimate);
      if (round_.is_gold) history_.set_exact(estimates[0]);
      if (history_.needs_exact()) make_exact(history_);
      seconds_.push_back(watch.lap() / static_cast<double>(estimates.size()));
      exchanged_ = static_cast<double>(ranks_.bytes_sent() - sent_before);
      const auto wish = static_cast<Wish>(ranks_.max(own_wish()));
      if (wish == stop) break;
      if (wish != save) continue;
      Result saved = result(history_);
      if (ranks_.thread() == 0) round_.checkpoints.save(std::move(saved));
      watch.lap();
    }
    return result(history_);
  }

 private:
  enum Wish : int { go_on, save, stop };

  Wish own_wish() const {
    if (ranks_.thread() != 0) return go_on;
    if (!round_.progress(history_.progress())) return stop;
    const auto& is_due = round_.checkpoints.is_due;
    return is_due && history_.stop_reason().empty() && is_due() ? save : go_on;
  }

  // Ranks exchange until the probe has had one update, and always at the end.
  bool syncs(std::size_t iteration) const {
    return ranks_.size() == 1 || iteration <= iterations_with_held_probe || iteration == first_ ||
           (iteration + 1) % options_.sync_every == 0 || iteration + 1 == options_.iterations ||
           options_.corrects_after(iteration);
  }

  std::vector<double> take_residuals(std::size_t step) {
    std::vector<double> values = engine_.take_misfits();
    ranks_.sum(values);
    const double sampled =
        static_cast<double>(ceil_div(problem_.frames, step)) / static_cast<double>(problem_.frames);
    for (double& value : values) value = std::sqrt(value / (sampled * round_.summary.total));
    return values;
  }

  void make_exact(History& history) {
    engine_.measure(false);
    history.set_exact(take_residuals(1)[0]);
  }

  void correct(std::size_t iteration) {
    if (options_.background) {
      std::vector<float> sums = engine_.sum_background();
      ranks_.sum(sums);
      correct_background(sums, state_.background);
      engine_.set_background(state_.background);
    }
    if (!options_.refine_positions) return;
    std::vector<PositionSums> sums = engine_.sum_slopes();
    ranks_.sum(std::span(sums[0].pull.data(), sums.size() * sizeof(PositionSums) / sizeof(float)));
    correct_positions(problem_, sums, options_.beta_at(iteration), state_.positions);
    engine_.move_to(state_.positions);
  }

  Result result(History history) {
    if (!history.is_exact()) make_exact(history);
    const Array coverage = engine_.coverage(ranks_, !seconds_.empty());
    Checkpoint state = state_;
    const bool keeps_waves = history.stop_reason().empty() || options_.keep_state;
    if (!keeps_waves || !seconds_.empty()) state.stack = keeps_waves ? gather_waves() : Array();
    engine_.download(ranks_, state);
    Numbers exchanged{exchanged_};
    ranks_.sum(exchanged);
    if (ranks_.thread() != 0) return {};
    history.save(state);
    Result result = make_result(problem_, round_.summary, state, coverage, history);
    if (!seconds_.empty() && !round_.is_gold) result.figures["seconds_per_iteration"] = typical();
    if (ranks_.size() > 1)
      result.figures["exchanged_bytes"] = static_cast<std::int64_t>(exchanged[0]);
    return result;
  }

  // The ranks of a process write to one array, and wait for each other around that.
  Array gather_waves() {
    const Shape shape{problem_.frames, options_.waves(), problem_.rows, problem_.columns};
    if (!round_.has_room_for_waves) {
      if (ranks_.rank() == 0) {
        problem_.log.warn(
            "the waves take {}, too much to save from this machine's memory; a resumed run starts "
            "them again",
            size_text(element_count(shape) * sizeof(std::complex<float>)));
      }
      return {};
    }
    if (ranks_.thread() == 0) round_.stack = Array(DType::complex64, shape);
    ranks_.any(false);
    engine_.download_stack(round_.stack);
    const FrameList sent = is_first_process() ? FrameList() : frames_;
    const auto numbers = ranks_.gather(to_array(sent, {sent.size()}));
    if (!sent.empty()) ranks_.send(0, take(round_.stack, sent));
    for (std::size_t rank = 0; rank < numbers.size(); ++rank) {
      if (numbers[rank].size() == 0) continue;
      const Array waves = ranks_.receive(rank);
      for (std::size_t i = 0; i < numbers[rank].size(); ++i)
        copy_rows(slice(waves, i).data(), round_.stack,
                  {numbers[rank].values<std::size_t>()[i], 1});
    }
    ranks_.any(false);
    return ranks_.rank() == 0 ? std::exchange(round_.stack, {}) : Array();
  }

  // The median, unless corrections make some iterations longer by design.
  double typical() const {
    if (!options_.refine_positions && !options_.background) return median(seconds_);
    const auto rest = std::span(seconds_).subspan(seconds_.size() > 1 ? 1 : 0);
    return std::accumulate(rest.begin(), rest.end(), 0.0) / static_cast<double>(rest.size());
  }

  Round& round_;
  const Problem& problem_;
  const Options& options_;
  Engine& engine_;
  const FrameList& frames_;
  Communicator& ranks_;
  Checkpoint state_;
  History history_;
  std::size_t first_;
  std::size_t step_;
  std::vector<double> seconds_;
  // By this rank, in the last iteration that had an exchange.
  double exchanged_ = 0;
};

class Solver final : public Algorithm {
 public:
  Solver(Problem problem, const Devices& devices, Checkpoints checkpoints)
      : problem_(std::move(problem)),
        checkpoints_(std::move(checkpoints)),
        gold_(devices.empty() ? make_gold(problem_) : nullptr),
        crew_(devices.empty() ? Crew() : make_crew(problem_, devices)),
        figures_(devices.empty() ? Settings() : describe(crew_)) {}

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    const Counts counts(problem_, data.at("frames"));
    const Summary summary = summarise(problem_, counts);
    const Start start = make_start(problem_, counts, summary);
    const auto completed = [&](Result result) {
      if (start.defocus) result.figures["defocus"] = *start.defocus;
      result.figures.merge(Settings(figures_));
      return result;
    };
    const Checkpoints checkpoints{
        checkpoints_.is_due, [&](Result saved) { checkpoints_.save(completed(std::move(saved))); }};
    Round round{
        problem_, counts, summary, checkpoints, progress, gold_ != nullptr, has_room_for_waves()};
    Result result;
    run_ranks(std::max<std::size_t>(crew_.size(), 1), [&](Communicator& ranks) {
      Engine& engine = gold_ ? *gold_ : *crew_[ranks.thread()];
      const auto& frames = gold_ ? problem_.held : crew_[ranks.thread()]->frames();
      Result own = Rank(round, engine, frames, ranks, start.state).run();
      if (ranks.thread() == 0) result = completed(std::move(own));
    });
    return result;
  }

 private:
  bool has_room_for_waves() const {
    const auto bytes = static_cast<double>(problem_.frames * problem_.options.waves() *
                                           problem_.frame_pixels() * sizeof(std::complex<float>));
    // Asking the system takes longer than a small run.
    return bytes < 1e7 ||
           !processes().any(copies_of_saved_waves * bytes > static_cast<double>(usable_memory()));
  }

  Problem problem_;
  Checkpoints checkpoints_;
  std::unique_ptr<Engine> gold_;
  Crew crew_;
  Settings figures_;
};

}  // namespace

std::unique_ptr<Algorithm> make_solver(Problem problem, const Devices& devices,
                                       Checkpoints checkpoints) {
  return std::make_unique<Solver>(std::move(problem), devices, std::move(checkpoints));
}

}  // namespace beamcl::ptycho
