#include "tomo/reconstruction.hpp"

#include "base/parallel.hpp"

namespace beamcl::tomo {
namespace {

// Decodes each of the source's blocks once. Null if cancelled.
SharedFrames spooled(const FrameSource& source, Range rows, const FrameSpool::Place& place,
                     const GoOn& go_on) {
  auto spool = std::make_shared<FrameSpool>(source.count(), Shape{rows.count, source.shape()[1]},
                                            source.dtype(), place);
  const FrameBlock block = source.block();
  const std::size_t height = block.frames > deepest_frame_block ? block.rows : rows.end();
  std::vector<std::pair<Range, Range>> tasks;
  for (std::size_t frame = 0; frame < source.count(); frame += block.frames) {
    for (std::size_t row = rows.first; row < rows.end(); row += tasks.back().second.count) {
      tasks.push_back({{frame, std::min(block.frames, source.count() - frame)},
                       {row, std::min(height - row % height, rows.end() - row)}});
    }
  }
  for (const Range some : pieces({0, tasks.size()}, 4 * core_count())) {
    if (!go_on(source.count() * some.first / tasks.size())) return nullptr;
    parallel_each(some.count, [&](std::size_t i) {
      const auto [frames, band] = tasks[some.first + i];
      Array pixels(source.dtype(), {frames.count, band.count, source.shape()[1]});
      source.read_band(frames, band, pixels.data());
      spool->write_band(frames, {band.first - rows.first, band.count}, pixels.data());
    });
  }
  return spool;
}

Centres own_centres(const Problem& problem, const RankPartition& partition, double centre) {
  if (!problem.makes_slices()) return {};
  const Centres all = problem.centres(centre);
  Centres own{all.common};
  for (const std::size_t row : partition.rows) own.of_slices.push_back(all.of_slices[row]);
  return own;
}

void report(const Tallies& own, const Communicator& processes, const Log& log, Result& result) {
  Numbers sums{static_cast<double>(own.unknown), static_cast<double>(own.opaque),
               static_cast<double>(own.filled), static_cast<double>(own.zingers)};
  processes.sum(sums);
  const auto count = [&](std::size_t i, const char* name) {
    result.figures[name] = static_cast<std::int64_t>(sums[i]);
    return static_cast<std::uint64_t>(sums[i]);
  };
  const Tallies tallies{count(0, "unknown_samples"), count(1, "opaque_samples"),
                        count(2, "filled_samples"), count(3, "zingers")};
  if (tallies.filled > 0)
    log.info("{} samples are dead or not finite, and were filled from their neighbours",
             tallies.filled);
  if (tallies.unknown > tallies.filled) {
    log.warn("{} samples are not finite, or their flat is not above their dark; they count as air",
             tallies.unknown - tallies.filled);
  }
  if (tallies.opaque > 0) {
    log.warn("{} samples are not above their dark; they count as a transmission of {:g}",
             tallies.opaque, least_transmission);
  }
}

}  // namespace

Reconstruction::Reconstruction(Workplace workplace, Problem problem)
    : workplace_(std::move(workplace)), problem_(std::move(problem)), partition_(problem_) {}

void Reconstruction::release() {
  engine_.reset();
  view_pass_.reset();
}

void Reconstruction::prepare(const RotationAxis& axis) {
  const std::size_t size = problem_.slice_size(axis.centre);
  if (engine_ && size == size_ && axis.moves_views() == warps_) return;
  release();
  size_ = size;
  warps_ = axis.moves_views();
  const Devices& devices = workplace_.devices;
  if (problem_.phase || problem_.options.zingers || warps_)
    view_pass_ = make_view_pass(devices, problem_, partition_.views.count, warps_);
  engine_ = devices.empty()
                ? make_gold_engine(problem_, size)
                : make_device_engine(devices, problem_,
                                     view_pass_ ? DType::float32 : problem_.dtype, size);
}

// All chosen rows of this process's views, with the calibration of all views. Empty if cancelled.
std::optional<CalibratedViews> Reconstruction::first_pass(Planes planes, RotationAxis axis,
                                                          Tallies& tallies, const GoOn& go_on) {
  const Range views = partition_.views, rows = problem_.rows;
  if (!view_pass_) {
    CalibratedViews chosen = planes[0].of_rows(indices_in(rows));
    chosen.frames =
        spooled(*select_frames(planes[0].frames, indices_in(views)), rows, workplace_.spool, go_on);
    return chosen.frames ? std::optional(std::move(chosen)) : std::nullopt;
  }
  for (CalibratedViews& plane : planes) {
    if (problem_.processes.size() > 1) plane = plane.of_views(indices_in(views));
    if (plane.frames->block().frames > deepest_frame_block)
      plane.frames = spooled(*plane.frames, {0, problem_.frame[0]}, workplace_.spool,
                             [&](std::size_t) { return go_on(0); });
    if (!plane.frames) return std::nullopt;
  }
  if (!axis.shifts.empty())
    axis.shifts = {axis.shifts.data() + views.first, axis.shifts.data() + views.end()};
  const auto spool = std::make_shared<FrameSpool>(
      views.count, Shape{rows.count, problem_.columns()}, DType::float32, workplace_.spool);
  const std::vector<Range> bands = pieces({0, rows.count}, 64);
  const auto store = [&](Range some, const float* values) {
    parallel_each(some.count * bands.size(), [&](std::size_t task) {
      const std::size_t view = task / bands.size();
      const Range band = bands[task % bands.size()];
      spool->write_band({some.first + view, 1}, band,
                        values + (view * rows.count + band.first) * problem_.columns());
    });
  };
  if (!view_pass_->run(planes, Warp::of(axis, problem_.frame, views.count), store, tallies, go_on))
    return std::nullopt;
  return CalibratedViews::as_they_are(spool);
}

Result Reconstruction::run(const Planes& planes, const RotationAxis& axis, const RowSink& sink,
                           const ProgressCallback& progress) {
  const Range rows = problem_.rows;
  const Centres centres = own_centres(problem_, partition_, axis.centre);
  prepare(axis);
  const Communicator& all = problem_.processes;
  // Compressed frames would be decoded again for every chunk of rows.
  const std::size_t at_once = all.size() > 1 ? partition_.turns.block : 2 * engine_->chunk();
  const std::size_t block = planes[0].frames->block().rows;
  const bool has_first_pass = view_pass_ || std::min(block, rows.count) > at_once ||
                              (block == problem_.frame[0] && block > 1);
  const std::size_t before = has_first_pass ? problem_.views() : 0;
  std::size_t reported = 0;
  const auto report_done = [&](std::size_t earlier, std::size_t own, std::size_t most) {
    reported = std::max(reported, earlier + std::min(own * all.size(), most));
    return progress({reported, before + rows.count});
  };

  Result result{.figures = {{"slices", std::int64_t{0}}}, .cancelled = true};
  Tallies tallies;
  const auto chosen =
      has_first_pass ? first_pass(planes, axis, tallies,
                                  [&](std::size_t done) { return report_done(0, done, before); })
                     : planes[0].of_rows(indices_in(rows));
  if (all.any(!chosen) || !chosen) return result;
  CalibratedViews source = chosen->of_rows(partition_.rows);
  if (has_first_pass)
    source.frames = partition_.exchanged(chosen->frames, problem_.views(), workplace_.spool);
  if (!problem_.has_line_integrals() && problem_.options.stop_at != Stage::transmission &&
      !partition_.rows.empty())
    source = with_lit_views(std::move(source), workplace_.log);
  OrderedGather gather(all, partition_.turns, [&](Range some, const Arrays& results) {
    sink(some, results.at("images"));
  });
  const auto outcome = engine_->process_rows(
      source, centres,
      [&](Range, const Array& images) {
        gather.deliver({{"images", images}});
      },
      tallies,
      [&](std::size_t done) {
        return report_done(before, done, rows.count) && gather.is_wanted();
      });
  const std::size_t written = gather.finish();
  result.cancelled = all.size() > 1 ? written < rows.count : outcome.cancelled;
  result.figures["slices"] = static_cast<std::int64_t>(written);
  report(tallies, all, workplace_.log, result);
  return result;
}

}  // namespace beamcl::tomo
