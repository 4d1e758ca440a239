#include "ptycho/live/patch_rounds.hpp"

#include <future>

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "plugin/display.hpp"
#include "ptycho/analysis/levelling.hpp"
#include "ptycho/driver/reconstruction.hpp"
#include "ptycho/driver/result.hpp"
#include "ptycho/driver/solver_run.hpp"
#include "ptycho/live/mosaic.hpp"

namespace beamcl::ptycho {
namespace {

constexpr double patch_seconds = 0.1;
constexpr double least_patch_iterations = 12, most_patch_iterations = 60;
constexpr double fewest_new_frames = 64, most_new_frames = 8192;
// For each new frame.
constexpr std::size_t neighbours = 2;
// A larger preview is thinned for saving, since its file would compete with the detector's.
constexpr std::size_t longest_saved_side = 2048;
// Of the time, for saving previews.
constexpr double saving_share = 0.25;
constexpr std::size_t fewest_neighbours = 24;

// Buffers are kept from round to round.
Devices lanes_of(const Devices& devices) {
  Devices own;
  if (!devices.empty()) own.push_back(devices[0]->lane(1));
  return own;
}

// The solved frames nearest to the new ones, by their distance on a coarse grid.
std::vector<std::size_t> neighbours_of(const std::vector<std::size_t>& frames, const Problem& all,
                                       const std::vector<bool>& is_solved, std::size_t most) {
  constexpr int reach = 8;
  const double cell = static_cast<double>(std::min(all.rows, all.columns)) / (2 * reach);
  const auto columns = static_cast<std::size_t>(static_cast<double>(all.object_columns) / cell) +
                       2 * std::size_t{reach} + 1;
  const auto cell_of = [&](std::size_t frame) {
    return (static_cast<std::size_t>(all.positions[frame][0] / cell) + reach) * columns +
           static_cast<std::size_t>(all.positions[frame][1] / cell) + reach;
  };
  std::vector<std::uint8_t> distances(
      (static_cast<std::size_t>(static_cast<double>(all.object_rows) / cell) +
       2 * std::size_t{reach} + 1) *
          columns,
      UINT8_MAX);
  for (const std::size_t frame : frames) {
    for (int down = -reach; down <= reach; ++down) {
      for (int across = -reach; across <= reach; ++across) {
        std::uint8_t& own = distances[cell_of(frame) + down * columns + across];
        own = std::min<int>(own, down * down + across * across);
      }
    }
  }
  std::vector<std::size_t> near;
  for (std::size_t frame = 0; frame < is_solved.size(); ++frame) {
    if (is_solved[frame] && distances[cell_of(frame)] <= reach * reach) near.push_back(frame);
  }
  std::ranges::stable_sort(near, {}, [&](std::size_t frame) { return distances[cell_of(frame)]; });
  near.resize(std::min(near.size(), most));
  return near;
}

// A raster's newest frames may lie at both ends of its lines. They are then solved apart, since the
// object between them would cost more than they do.
std::vector<std::vector<std::size_t>> islands_of(std::vector<std::size_t> frames,
                                                 const Problem& all) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto place = [&](std::size_t frame) { return all.positions[frame][axis]; };
    std::ranges::sort(frames, {}, place);
    const double least_gap = std::max(4.0 * static_cast<double>(axis == 0 ? all.rows : all.columns),
                                      (place(frames.back()) - place(frames.front())) / 2);
    const auto gap = std::ranges::adjacent_find(
        frames, [&](double low, double high) { return high - low > least_gap; }, place);
    if (gap != frames.end()) return {{frames.begin(), gap + 1}, {gap + 1, frames.end()}};
  }
  return {frames};
}

class PatchRounds {
 public:
  PatchRounds(const Runtime& runtime, const Settings& settings, GrowingInputs& scan,
              const Execution& execution, const Result& first)
      : devices_(lanes_of(runtime.devices())),
        settings_(changed(settings, {{"refine_positions", false}, {"find_orientation", false}})),
        scan_(scan),
        execution_(execution),
        state_(State::from(first.arrays.at("state"))),
        mosaic_(state_, first.arrays.at("coverage")),
        is_solved_(state_.positions.size(), true),
        figures_(pick(first.figures, {"residual", "noise_residual"})),
        residuals_(state_.residuals) {
    state_ = {.object = Array(DType::complex64, {0, 0}),
              .probe = state_.probe,
              .origin = state_.origin,
              .orientation = state_.orientation,
              .background = state_.background};
  }

  std::optional<Result> run() {
    for (; scan_.growth() == GrowingInputs::Growth::growing;
         scan_.look_again({.figures = figures_})) {
      Arrays inputs = scan_.so_far();
      inputs["state"] = state_.bytes();
      const Problem all(settings_, inputs, {});
      is_solved_.resize(all.frames);
      figures_["frames"] = static_cast<std::int64_t>(all.frames);
      const bool goes_on = solve_newest(all, inputs);
      if (!goes_on) {
        if (saving_.valid()) saving_.get();
        return with_images(view(1), mosaic_, all.positions, all.origin);
      }
      if (execution_.checkpoints.show) {
        const std::size_t stride = ceil_div(mosaic_.longest_side(), longest_shown_side);
        Result shown = view(stride);
        shown.arrays.merge(mosaic_.images(stride));
        execution_.checkpoints.show(shown);
      }
      if (execution_.checkpoints.save) save_if_due(all);
    }
    if (saving_.valid()) saving_.get();
    return std::nullopt;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // On another thread, which gives the time from which the next save may start.
  void save_if_due(const Problem& all) {
    if (saving_.valid()) {
      if (saving_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
      next_save_ = saving_.get();
    }
    if (Clock::now() < next_save_) return;
    saving_ = std::async(
        std::launch::async, [&save = execution_.checkpoints.save, start = Clock::now(),
                             preview = view(ceil_div(mosaic_.longest_side(), longest_saved_side)),
                             mosaic = mosaic_, positions = all.positions, origin = all.origin] {
          run_on_one_core([&] { save(with_images(preview, mosaic, positions, origin)); });
          return start +
                 std::chrono::duration_cast<Clock::duration>((Clock::now() - start) / saving_share);
        });
  }

  // The newest first. A device that is slower than the detector leaves holes, which it fills in a
  // pause. With no hole left, it goes over the scan again.
  std::vector<std::size_t> next_frames() {
    const auto most = static_cast<std::size_t>(new_frames_);
    std::vector<std::size_t> frames;
    for (std::size_t frame = is_solved_.size(); frame-- > 0 && frames.size() < most;) {
      if (!is_solved_[frame]) frames.push_back(frame);
    }
    for (const bool is_idle = frames.empty();
         is_idle && frames.size() < std::min(most, is_solved_.size());) {
      frames.push_back(revisited_++ % is_solved_.size());
      is_solved_[frames.back()] = false;
    }
    return frames;
  }

  // These two give false if the run was stopped.
  bool solve_newest(const Problem& all, const Arrays& inputs) {
    Stopwatch watch;
    const std::vector<std::size_t> newest = next_frames();
    const auto count = static_cast<double>(newest.size());
    const std::size_t all_neighbours =
        neighbours * std::max<std::size_t>(newest.size(), fewest_new_frames);
    for (std::vector<std::size_t>& island : islands_of(newest, all)) {
      const std::size_t own =
          std::max(all_neighbours * island.size() / newest.size(), fewest_neighbours);
      std::ranges::copy(neighbours_of(island, all, is_solved_, own), std::back_inserter(island));
      if (!solve_patch(island, inputs)) return false;
    }
    const double speed = std::clamp(patch_seconds / watch.lap(), 0.7, 1.5);
    const bool is_behind = std::ranges::find(is_solved_, false) != is_solved_.end();
    iterations_ = std::clamp(iterations_ * (is_behind ? 0.7 : speed), least_patch_iterations,
                             most_patch_iterations);
    if (count >= std::floor(new_frames_))
      new_frames_ =
          std::clamp(new_frames_ * speed * (is_behind ? 2 : 1), fewest_new_frames, most_new_frames);
    return true;
  }

  bool solve_patch(std::vector<std::size_t> frames, const Arrays& inputs) {
    std::ranges::sort(frames);
    for (const std::size_t frame : frames) is_solved_[frame] = true;
    const Arrays own = some_frames(inputs, frames);
    Problem problem(changed(settings_, {{"iterations", static_cast<std::int64_t>(iterations_)}}),
                    own, {});
    problem.wants_verdict = problem.wants_images = false;
    State& start = problem.resumed.value();
    start.origin = problem.origin;
    start.object = mosaic_.patch(problem.origin, {problem.object_rows, problem.object_columns});
    const SolverEntry& solver = solver_for(problem.options);
    const ProgressCallback progress = [&](const Progress& /*of_patch*/) {
      return execution_.progress({is_solved_.size(), is_solved_.size()});
    };
    Result result;
    try {
      result = make_solver_run(std::move(problem), devices_, solver)
                   ->execute({pick(own, {"frames"})}, {progress});
    } catch (const DataError&) {
      // There was no beam. The last round says so, of the whole scan.
      return progress({});
    }
    take_patch(result);
    return !result.cancelled;
  }

  void take_patch(const Result& result) {
    const State solved = State::from(result.arrays.at("state"));
    const std::complex<float> factor =
        mosaic_.blend(solved.origin, solved.object, result.arrays.at("coverage"));
    state_.probe = solved.probe;
    for (auto& value : state_.probe.values<std::complex<float>>()) value *= factor;
    state_.background = solved.background;
    figures_ = changed(figures_, pick(result.figures, {"residual", "noise_residual"}));
    residuals_.push_back(std::get<double>(figures_.at("residual")));
  }

  // Without the mosaic's images.
  Result view(std::size_t stride) const {
    Result made{.figures = figures_};
    made.arrays.insert({{"probe", state_.probe},
                        {"residual", to_array(residuals_, {residuals_.size()})},
                        {"stride", to_array(Numbers{static_cast<double>(stride)}, {1})}});
    made.figures.insert(
        {{"iterations", std::ssize(residuals_)},
         {"orientation", orientation_names()[static_cast<std::size_t>(state_.orientation)]}});
    return made;
  }

  // All that an output holds.
  static Result with_images(Result whole, const Mosaic& mosaic, std::vector<RowColumn> positions,
                            const RowColumn& their_origin) {
    Arrays& arrays = whole.arrays;
    arrays.merge(mosaic.images(static_cast<std::size_t>(stride_of(whole))));
    const RowColumn origin = as_pairs(arrays.at("origin")).at(0);
    for (RowColumn& each : positions)
      each = {each[0] + their_origin[0] - origin[0], each[1] + their_origin[1] - origin[1]};
    const Shape shape{positions.size()};
    std::tie(arrays["phase"], arrays["amplitude"]) =
        roughly_levelled(arrays.at("object"), arrays.at("coverage"));
    arrays.insert({{"positions", as_array(positions)},
                   {"frame_residual", to_array(Numbers(shape[0], NAN), shape)},
                   {"gains", to_array(Numbers(shape[0], 1), shape)}});
    whole.figures["stopped_by"] = "cancel";
    whole.cancelled = true;
    return whole;
  }

  Devices devices_;
  Settings settings_;
  GrowingInputs& scan_;
  const Execution& execution_;
  // Without an object or positions.
  State state_;
  Mosaic mosaic_;
  std::vector<bool> is_solved_;
  std::size_t revisited_ = 0;
  double iterations_ = least_patch_iterations;
  double new_frames_ = 2 * fewest_new_frames;
  Settings figures_;
  // One for each round.
  Numbers residuals_;
  std::future<Clock::time_point> saving_;
  Clock::time_point next_save_;
};

}  // namespace

bool can_take_patches(const Settings& settings) {
  const Options options = checked_options(settings);
  return !options.needs_whole_model() && !options.is_electron() && !options.is_near_field();
}

std::optional<Result> run_patch_rounds(const Runtime& runtime, const Settings& settings,
                                       GrowingInputs& scan, const Execution& execution,
                                       const Result& first) {
  return PatchRounds(runtime, settings, scan, execution, first).run();
}

}  // namespace beamcl::ptycho
