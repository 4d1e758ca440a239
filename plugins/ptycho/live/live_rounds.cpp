#include "ptycho/live/live_rounds.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/parallel.hpp"
#include "ptycho/driver/reconstruction.hpp"
#include "ptycho/live/patch_rounds.hpp"
#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {
namespace {

// Of the iterations between two looks at the scan. Fewer would leave no room for a correction.
constexpr double round_seconds = 1;
constexpr double least_round_iterations = 12;
constexpr double preview_round_seconds = 0.3;
// With more frames, the probe is known well enough to go on patch by patch.
constexpr double most_whole_frames = 400;

double frame_count(const Arrays& inputs) {
  return static_cast<double>(inputs.at("frames").shape().at(0));
}

class LiveRounds {
 public:
  LiveRounds(const Runtime& runtime, const Settings& settings, GrowingInputs& scan,
             const Execution& execution)
      : runtime_(runtime),
        settings_(settings),
        scan_(scan),
        execution_(execution),
        inputs_(scan.so_far()) {}

  Result run() {
    const auto asked = scan_.iterations_in_a_round();
    const Array first_state = inputs_.contains("state") ? inputs_.at("state") : Array();
    Settings live = settings_;
    live["tolerance"] = 0.0;
    live["frc"] = false;
    live.erase("final_beta");
    // A timed round has no time to save the waves.
    if (!asked) live["keep_state"] = false;
    for (double iterations = asked ? static_cast<double>(*asked) : 2 * least_round_iterations;
         scan_.growth() == GrowingInputs::Growth::growing;) {
      Result result = go_on(live, static_cast<std::int64_t>(iterations), {}, false);
      if (result.cancelled) return result;
      if (execution_.checkpoints.save) execution_.checkpoints.save(result);
      if (execution_.checkpoints.show) execution_.checkpoints.show(result);
      scan_.look_again(result);
      if (scan_.wants_previews() && frame_count(inputs_) > most_whole_frames &&
          can_take_patches(live)) {
        if (auto stopped = run_patch_rounds(runtime_, live, scan_, execution_, result))
          return *stopped;
        break;
      }
      if (scan_.growth() == GrowingInputs::Growth::paused) return result;
      const double frames_before = frame_count(inputs_);
      inputs_ = scan_.so_far();
      const double expected_seconds = seconds_iterating_ * frame_count(inputs_) / frames_before;
      if (!asked)
        iterations = std::clamp(
            iterations * (scan_.wants_previews() ? preview_round_seconds : round_seconds) /
                expected_seconds,
            least_round_iterations, 1e4);
    }
    if (scan_.wants_previews()) {
      inputs_ = scan_.so_far();
      inputs_.erase("state");
      if (first_state.size() > 0) inputs_["state"] = first_state;
    }
    return go_on(settings_, std::get<std::int64_t>(settings_.at("iterations")),
                 execution_.checkpoints, true);
  }

 private:
  // Each round would say the same, so the later ones give only new warnings, and only the last.
  Log log_for(bool is_last) {
    const bool is_first = std::exchange(is_first_round_, false);
    if (!is_first && !is_last) return {};
    return {[this, is_first](LogLevel level, const std::string& text) {
      const bool is_new = said_.insert(text).second;
      if (runtime_.log().sink && is_new && (is_first || level == LogLevel::warning))
        runtime_.log().sink(level, text);
    }};
  }

  Result go_on(Settings settings, std::int64_t iterations, const Checkpoints& checkpoints,
               bool is_last) {
    if (inputs_.contains("state"))
      iterations += std::ssize(State::from(inputs_.at("state")).residuals);
    settings["iterations"] = iterations;
    scan_.round_starts(settings);
    const auto reconstruction =
        make_reconstruction(runtime_, settings, inputs_, log_for(is_last), is_last);
    std::optional<Stopwatch> clock;
    seconds_iterating_ = 0;
    bool going = true;
    const auto timed = [&](const Progress& progress) {
      if (!progress.figures.contains("side_run"))
        seconds_iterating_ += clock ? clock->lap() : clock.emplace().lap();
      return going = execution_.progress(progress);
    };
    Result result = reconstruction->execute({pick(inputs_, {"frames"})},
                                            {.progress = timed, .checkpoints = checkpoints});
    result.cancelled |= !going;
    return result;
  }

  const Runtime& runtime_;
  const Settings& settings_;
  GrowingInputs& scan_;
  const Execution& execution_;
  Arrays inputs_;
  bool is_first_round_ = true;
  std::set<std::string> said_;
  double seconds_iterating_ = 0;
};

// Each round has other frames, so there is nothing to allocate beforehand.
class LiveReconstruction final : public Computation {
 public:
  LiveReconstruction(const Runtime& runtime, Settings settings)
      : runtime_(runtime), settings_(std::move(settings)) {
    checked_options(settings_);
  }

  Result execute(const Data& data, const Execution& execution) override {
    return LiveRounds(runtime_, settings_, *data.growing, execution).run();
  }

 private:
  const Runtime& runtime_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<Computation> make_live_reconstruction(const Runtime& runtime,
                                                      const Settings& settings) {
  return std::make_unique<LiveReconstruction>(runtime, settings);
}

}  // namespace beamcl::ptycho
