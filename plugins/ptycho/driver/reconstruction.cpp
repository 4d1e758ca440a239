// Runs that take several solvers: trials of the orientations before, and two halves after.
#include "ptycho/driver/reconstruction.hpp"

#include <algorithm>

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "base/fields.hpp"
#include "ptycho/analysis/resolution.hpp"
#include "ptycho/data/raster.hpp"
#include "ptycho/data/screening.hpp"
#include "ptycho/driver/solver_run.hpp"
#include "ptycho/electrons/electron_scan.hpp"
#include "ptycho/solvers/projection/projection_solver.hpp"
#include "ptycho/start/search.hpp"

namespace beamcl::ptycho {
namespace {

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
    Settings settings =
        changed(settings_, {{"iterations", result.figures.at("iterations")},
                            {"tolerance", 0.0},
                            {"fix_probe", true},
                            {"orientation", orientation_names()[0]},
                            {"refine_positions", false},
                            {"subpixel", checked_.options.subpixel || whole.has_fractions},
                            {"keep_state", false}});
    // The positions are in pixels now, and a half's lie two exposures apart.
    settings.erase("scan_step");
    settings.erase("scan_rotation");
    settings["fly_exposure"] = std::max(checked_.options.fly_exposure / 2, 0.01);
    if (checked_.options.slices > 1) {
      settings["slice_spacing"] = whole.geometry.spacing;
      settings["tilt"] = Numbers{whole.geometry.tilt[0], whole.geometry.tilt[1]};
      settings["refine_spacing"] = settings["refine_tilt"] = false;
    }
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
      const std::size_t count = checked_.options.probe_weights();
      start.eigenprobes = whole.eigenprobes;
      for (std::size_t i = 0; i < whole.probe_weights.size(); ++i) {
        if (i / count % 2 == half) start.probe_weights.push_back(whole.probe_weights[i]);
      }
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

// Its inner computation takes the frames as one list.
class OnLists final : public Computation {
 public:
  explicit OnLists(std::unique_ptr<Computation> inner) : inner_(std::move(inner)) {}

  Result execute(const Data& data, const Execution& execution) override {
    return inner_->execute({as_lists(data.arrays)}, execution);
  }

 private:
  std::unique_ptr<Computation> inner_;
};

constexpr double smoothing_for_tilt = 300;

void warn_of_idle(const Options& options, const Settings& settings, const Log& log) {
  if (options.refine_tilt && options.slices > 1 && options.depth_smoothing < smoothing_for_tilt) {
    log.warn(
        "slices that are this free take up much of a tilt, so tilt_mrad may come out far too "
        "small; "
        "for a crystal, set depth_smoothing to 1000");
  }
  std::vector<Dependents> dependents = settings_of_other_solvers(solver_for(options));
  dependents.insert(dependents.end(),
                    {{{"max_shift"}, "refine_positions", options.refine_positions},
                     {{"slice_spacing", "depth_smoothing", "tilt", "refine_tilt", "refine_spacing"},
                      "slices above 1",
                      options.slices > 1},
                     {{"fly_exposure"}, "fly_scan above 1", options.fly_scan > 1},
                     {{"fft"},
                      "a thin sample, a steady probe and a sharp detector",
                      !options.needs_whole_model()}});
  warn_of_idle_settings(option_fields().fields(), settings, dependents, log);
}

Arrays with_positions(Arrays inputs, const Options& options) {
  if (!inputs.contains("positions")) {
    if (options.scan_step.empty())
      throw UsageError(
          R"(ptycho needs the input "positions"; or, for electrons, voltage and scan_step)");
    inputs["positions"] = raster_positions(inputs.at("frames").shape(), options.scan_shape);
  }
  return as_lists(inputs);
}

}  // namespace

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

std::unique_ptr<Computation> make_reconstruction(const Runtime& runtime, const Settings& settings,
                                                 const Arrays& inputs, const Log& log,
                                                 bool wants_verdict) {
  const Options options = checked_options(settings);
  warn_of_idle(options, settings, log);
  const auto make = [&runtime, log, wants_verdict](
                        const Settings& own, const Arrays& lists) -> std::unique_ptr<Computation> {
    Problem problem(own, lists, log, runtime.processes());
    problem.wants_verdict = wants_verdict;
    if (problem.options.find_orientation || problem.options.frc)
      return std::make_unique<Reconstruction>(runtime, own, lists, std::move(problem));
    const SolverEntry& solver = solver_for(problem.options);
    return make_solver_run(std::move(problem), runtime.devices(), solver);
  };
  const Arrays lists = with_positions(inputs, options);
  return std::make_unique<OnLists>(options.is_electron()
                                       ? make_electron_scan(runtime, settings, lists, log, make)
                                       : make(settings, lists));
}

}  // namespace beamcl::ptycho
