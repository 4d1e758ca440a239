#include "ptycho/solvers/projection/projection_solver.hpp"

#include <algorithm>
#include <utility>

#include "base/elements.hpp"
#include "base/memory/host_memory.hpp"
#include "ptycho/model/background.hpp"
#include "ptycho/solvers/projection/device_engines.hpp"

namespace beamcl::ptycho {
namespace {

// On their way to a file.
constexpr std::size_t copies_of_saved_waves = 5;
// Asking the system for its free memory takes longer than saving so few.
constexpr std::size_t few_wave_bytes = 10'000'000;

// For each unit of the squared residual that noise leaves. Found on simulations of 0.05 to 10
// photons a pixel.
constexpr double beta_per_noise = 20;
constexpr double highest_beta = 8;

Shape shape_of_waves(const Problem& problem) {
  return {problem.frames, waves_of_a_frame(problem.options), problem.rows, problem.columns};
}

class ProjectionSolver final : public Solver {
 public:
  // The solvers of a process gather their waves in `shared_waves`.
  ProjectionSolver(const Problem& problem, Engine& engine, Array& shared_waves)
      : problem_(problem),
        options_(problem.options),
        engine_(engine),
        shared_waves_(shared_waves) {}

  void load(const Counts& counts, const Summary& /*summary*/, const State& state,
            std::size_t sampling_step) override {
    positions_ = state.positions;
    background_ = state.background;
    has_iterated_ = false;
    engine_.load(counts, state, sampling_step);
  }

  bool iterate(std::size_t iteration, Communicator& ranks) override {
    const bool sync = ranks.size() == 1 || exchanges_in(iteration);
    engine_.iterate(iteration, ranks, sync);
    has_iterated_ = true;
    if (corrects_after(options_, iteration)) correct(iteration, ranks);
    return sync;
  }

  void measure(bool only_sample, Communicator& /*ranks*/) override { engine_.measure(only_sample); }
  std::vector<double> take_misfits() override { return engine_.take_misfits(); }
  FrameFits frame_fits(Communicator& /*ranks*/) override {
    return {engine_.frame_misfits(false), engine_.frame_misfits(true)};
  }
  Settings choices() const override {
    return is_raar(options_) ? Settings() : Settings{{"beta", options_.beta}};
  }
  Array coverage(Communicator& ranks) override { return engine_.coverage(ranks, has_iterated_); }

  void save(Communicator& ranks, State& state) override {
    state.positions = positions_;
    state.background = background_;
    state.gains.clear();
    state.has_fractions = false;
    engine_.download(ranks, state);
  }

  Arrays own_state(Communicator& ranks) override {
    const std::size_t bytes = element_count(shape_of_waves(problem_)) * sizeof(std::complex<float>);
    if (bytes < few_wave_bytes ||
        !ranks.any(ranks.thread() == 0 &&
                   copies_of_saved_waves * bytes > usable_memory(ranks.place().local_count)))
      return gather_waves(ranks);
    if (ranks.rank() == 0) {
      problem_.log.warn(
          "the waves take {}, too much to save from this machine's memory; a resumed run starts "
          "them again",
          size_text(bytes));
    }
    return {};
  }

 private:
  // Ranks exchange until the probe has had one update, and always at the end.
  bool exchanges_in(std::size_t iteration) const {
    return !has_iterated_ || iteration <= iterations_with_held_probe ||
           (iteration + 1) % options_.sync_every == 0 || iteration + 1 == options_.iterations ||
           corrects_after(options_, iteration);
  }

  void correct(std::size_t iteration, Communicator& ranks) {
    if (options_.background) {
      std::vector<float> sums = engine_.sum_background();
      ranks.sum(sums);
      correct_background(sums, background_);
      engine_.set_background(background_);
    }
    if (!options_.refine_positions) return;
    std::vector<PositionSums> sums = engine_.position_gradients();
    ranks.sum(
        std::span(sums[0].gradient.data(), sums.size() * sizeof(PositionSums) / sizeof(float)));
    // ADMM's gradient grows as 1 / beta where the counts keep pulling. From 1.8 on, moves
    // overshoot.
    const double gain = is_raar(options_) ? 0.5 : std::min(4 * beta_at(options_, iteration), 1.1);
    correct_positions(problem_, sums, gain, positions_);
    engine_.move_to(positions_);
  }

  // The ranks of a process write to one array, and wait for each other around that.
  Arrays gather_waves(Communicator& ranks) {
    if (ranks.thread() == 0) shared_waves_ = Array(DType::complex64, shape_of_waves(problem_));
    ranks.any(false);
    engine_.download_stack(shared_waves_);
    const FrameList sent = ranks.is_first_process() ? FrameList() : engine_.frames();
    const auto numbers = ranks.gather(to_array(sent, {sent.size()}));
    if (!sent.empty()) ranks.send(0, take(shared_waves_, sent));
    for (std::size_t rank = 0; rank < numbers.size(); ++rank) {
      if (numbers[rank].size() == 0) continue;
      const Array waves = ranks.receive(rank);
      for (std::size_t i = 0; i < numbers[rank].size(); ++i)
        copy_rows(slice(waves, i).data(), shared_waves_,
                  {numbers[rank].values<std::size_t>()[i], 1});
    }
    ranks.any(false);
    const Array waves = ranks.thread() == 0 ? std::exchange(shared_waves_, {}) : Array();
    return ranks.rank() == 0 ? Arrays{{waves_name, waves}} : Arrays();
  }

  const Problem& problem_;
  const Options& options_;
  Engine& engine_;
  Array& shared_waves_;
  std::vector<RowColumn> positions_;
  std::vector<float> background_;
  bool has_iterated_ = false;
};

class ProjectionSolvers final : public Solvers {
 public:
  ProjectionSolvers(const Problem& problem, const Devices& devices) : problem_(problem) {
    if (devices.empty()) {
      gold_ = make_gold_engine(problem);
      solvers_.emplace_back(problem, *gold_, shared_waves_);
      return;
    }
    engines_ = make_device_engines(problem, devices);
    for (const auto& engine : engines_) solvers_.emplace_back(problem, *engine, shared_waves_);
    figures_ = describe(problem, engines_);
  }

  std::size_t size() const override { return solvers_.size(); }
  Solver& at(std::size_t thread) override { return solvers_.at(thread); }
  Settings figures() const override { return figures_; }

  bool move_scan() override {
    if (gold_) return true;
    try {
      ptycho::move_scan(problem_, engines_);
    } catch (const DeviceMemoryError&) {
      return false;  // With fewer frames on the device, the larger object may fit.
    }
    figures_ = describe(problem_, engines_);
    return true;
  }

 private:
  const Problem& problem_;
  std::unique_ptr<Engine> gold_;
  DeviceEngines engines_;
  Array shared_waves_;
  std::vector<ProjectionSolver> solvers_;
  Settings figures_;
};

}  // namespace

std::unique_ptr<Solvers> make_projection_solvers(const Problem& problem, const Devices& devices) {
  return std::make_unique<ProjectionSolvers>(problem, devices);
}

bool has_room_for_waves(const Problem& problem, const Devices& devices) {
  // Beside the waves and the counts: shifted probes and their sums, scratch, and the object's sums.
  const std::size_t wave_bytes = problem.options.modes * problem.rows *
                                 round_up(problem.columns, 16) * sizeof(std::complex<float>);
  const std::size_t frames =
      ceil_div(problem.held.size(), std::max<std::size_t>(devices.size(), 1));
  const std::size_t bytes =
      (2 * frames + 4 * std::min<std::size_t>(frames, 512) + 64) * wave_bytes +
      32 * problem.object_pixels();
  return !problem.processes.any(std::ranges::any_of(
      devices, [&](const auto& device) { return device->fillable_memory() < bytes; }));
}

double beta_for_dose(const Summary& summary) {
  return std::clamp(beta_per_noise * std::pow(rough_noise_residual(summary), 2), Options().beta,
                    highest_beta);
}

bool has_projection_waves(const Problem& problem, const Arrays& of_solver) {
  return of_solver.contains(waves_name) &&
         of_solver.at(waves_name).shape() == shape_of_waves(problem);
}

}  // namespace beamcl::ptycho
