// Runs that take several solvers: trials of the orientations before, and two halves after.
#include "ptycho/driver/reconstruction.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "ptycho/analysis/resolution.hpp"
#include "ptycho/data/screening.hpp"
#include "ptycho/driver/solver_run.hpp"
#include "ptycho/solvers/projection/projection_solver.hpp"
#include "ptycho/start/search.hpp"

namespace beamcl::ptycho {
namespace {

Arrays some_frames(Arrays inputs, const std::vector<std::size_t>& frames) {
  std::vector<std::size_t> rows = frames;
  if (inputs.contains("held")) {
    const auto held = to_vector<std::size_t>(inputs.at("held"));
    std::vector<std::size_t> still_held;
    rows.clear();
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const auto found = std::ranges::lower_bound(held, frames[i]);
      if (found == held.end() || *found != frames[i]) continue;
      rows.push_back(found - held.begin());
      still_held.push_back(i);
    }
    inputs["held"] = to_array(still_held, {still_held.size()});
  }
  for (auto& [name, array] : inputs) {
    if (name == "monitor") array = array.reshaped({array.size()});
    const bool is_by_frame = name == "frames" || name == "positions" || name == "monitor" ||
                             (name == "mask" && array.shape().size() == 3);
    if (is_by_frame) array = take(array, name == "frames" ? rows : frames);
  }
  return inputs;
}

Settings changed(const Settings& settings, Settings changes) {
  changes.merge(Settings(settings));
  return changes;
}

class Reconstruction final : public Computation {
 public:
  Reconstruction(const Runtime& runtime, Settings settings, const Arrays& inputs, Problem checked)
      : runtime_(runtime),
        settings_(std::move(settings)),
        log_(checked.log),
        checked_(std::move(checked)) {
    for (const auto& [name, array] : inputs) {
      if (name != "frames") setup_[name] = array.converted(array.dtype());
    }
    // A run that was stopped during the search has yet to begin.
    if (checked_.options.find_orientation && checked_.resumed &&
        checked_.resumed->residuals.empty())
      setup_.erase("state");
    if (checked_.options.frc && checked_.frames < 8)
      fail<DataError>("frc: needs 8 frames or more, and there are {}", checked_.frames);
  }

  Result execute(const Data& data, const Execution& execution) override {
    Arrays inputs = data.arrays;
    inputs.merge(Arrays(setup_));
    if (data.contains("positions") || is_moved_) {
      is_moved_ = true;
      checked_.place_scan(inputs.at("positions"));
      is_moved_ = data.contains("positions");
    }
    bool going = true;
    const ProgressCallback go_on = [&](const Progress& state) {
      return going = going && execution.progress(state);
    };
    Settings settings = settings_;
    if (checked_.options.find_orientation && !inputs.contains("state"))
      settings["orientation"] = best_orientation(inputs, go_on);
    going = !runtime_.processes().any(!going);
    if (!going) settings["iterations"] = std::int64_t{0};
    Result result =
        solve(settings, inputs, log_, {.progress = go_on, .checkpoints = execution.checkpoints});
    going = !runtime_.processes().any(!going);
    if (checked_.options.frc && going) add_resolution(inputs, go_on, result);
    result.cancelled |= !going;
    return result;
  }

 private:
  Result solve(const Settings& settings, const Arrays& inputs, const Log& log,
               const Execution& execution) const {
    Problem problem(settings, inputs, log, runtime_.processes());
    problem.wants_verdict = checked_.wants_verdict;
    return make_solver_run(std::move(problem), runtime_.devices(), solver_for(checked_.options))
        ->execute({pick(inputs, {"frames"})}, execution);
  }

  // Its progress is numbered, so that callers can tell it from the main run's.
  Result side_run(std::size_t number, const Settings& settings, const Arrays& inputs,
                  const ProgressCallback& progress) const {
    return solve(settings, inputs, {}, {[&](Progress state) {
                   state.figures["side_run"] = static_cast<double>(number + 1);
                   return progress(state);
                 }});
  }

  std::string best_orientation(const Arrays& inputs, const ProgressCallback& progress) const {
    Problem as_given(changed(settings_, {{"orientation", orientation_names()[0]}}), inputs, {},
                     runtime_.processes());
    Counts counts(as_given, inputs.at("frames"));
    const Summary summary = screen(as_given, counts);
    as_given.options.beta = as_given.options.given_beta.value_or(beta_for_dose(summary));
    const auto found = find_orientation(
        as_given, counts, summary, runtime_.devices(), log_, [&](std::size_t number) {
          return progress({number,
                           orientation_names().size(),
                           {{"side_run", static_cast<double>(number + 1)}}});
        });
    return orientation_names()[static_cast<std::size_t>(found.value_or(Orientation::as_given))];
  }

  // Each half starts from a flat object under the final probe and positions, which keeps them
  // aligned.
  void add_resolution(Arrays inputs, const ProgressCallback& progress, Result& result) const {
    const State whole = State::from(result.arrays.at("state"));
    std::vector<RowColumn> positions = whole.positions;
    for (RowColumn& each : positions) each = {each[0] + whole.origin[0], each[1] + whole.origin[1]};
    inputs["positions"] = as_array(positions);
    inputs.erase("probe");
    inputs.erase("object");
    const Settings settings =
        changed(settings_, {{"iterations", result.figures.at("iterations")},
                            {"tolerance", 0.0},
                            {"fix_probe", true},
                            {"orientation", orientation_names()[0]},
                            {"refine_positions", false},
                            {"subpixel", checked_.options.subpixel || whole.has_fractions},
                            {"keep_state", false}});
    log_.info("reconstructing two halves of the scan, for the resolution");
    std::array<Result, 2> halves;
    for (std::size_t half = 0; half < 2; ++half) {
      std::vector<std::size_t> frames;
      for (std::size_t frame = half; frame < positions.size(); frame += 2) frames.push_back(frame);
      State start{.object = Array(DType::complex64, {0, 0}),
                  .probe = whole.probe,
                  .origin = whole.origin,
                  .background = whole.background};
      for (std::size_t frame = half; frame < whole.gains.size(); frame += 2)
        start.gains.push_back(whole.gains[frame]);
      inputs["state"] = start.bytes();
      halves[half] = side_run(half, settings, some_frames(inputs, frames), progress);
      if (halves[half].cancelled) return;
    }
    correlate_halves(halves, log_, result);
  }

  const Runtime& runtime_;
  Settings settings_;
  Log log_;
  Problem checked_;
  Arrays setup_;
  bool is_moved_ = false;
};

}  // namespace

std::unique_ptr<Computation> make_reconstruction(const Runtime& runtime, const Settings& settings,
                                                 const Arrays& inputs, const Log& log,
                                                 bool wants_verdict) {
  const Options options = checked_options(settings);
  std::vector<Dependents> dependents = settings_of_other_solvers(solver_for(options));
  dependents.push_back({{"max_shift"}, "refine_positions", options.refine_positions});
  warn_of_idle_settings(option_fields().fields(), settings, dependents, log);
  Problem problem(settings, inputs, log, runtime.processes());
  problem.wants_verdict = wants_verdict;
  if (options.find_orientation || options.frc)
    return std::make_unique<Reconstruction>(runtime, settings, inputs, std::move(problem));
  return make_solver_run(std::move(problem), runtime.devices(), solver_for(options));
}

}  // namespace beamcl::ptycho
