#include "tomo/reconstruction.hpp"

#include <numbers>

#include "base/parallel.hpp"
#include "tomo/centre.hpp"
#include "tomo/view_weights.hpp"

namespace beamcl::tomo {
namespace {

// A store with deeper blocks than this is read by rows, not by frames.
constexpr std::size_t deepest_frame_block = 16;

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

void report(const Tallies& own, const Communicator& processes, const Log& log, Result& result) {
  Numbers sums{static_cast<double>(own.unknown), static_cast<double>(own.opaque)};
  processes.sum(sums);
  const Tallies tallies{static_cast<std::uint64_t>(sums[0]), static_cast<std::uint64_t>(sums[1])};
  result.figures["unknown_samples"] = static_cast<std::int64_t>(tallies.unknown);
  result.figures["opaque_samples"] = static_cast<std::int64_t>(tallies.opaque);
  if (tallies.unknown > 0) {
    log.warn("{} samples are not finite, or their flat is not above their dark; they count as air",
             tallies.unknown);
  }
  if (tallies.opaque > 0) {
    log.warn("{} samples are not above their dark; they count as a transmission of {:g}",
             tallies.opaque, least_transmission);
  }
}

}  // namespace

Reconstruction::Reconstruction(const Devices& devices, const Problem& problem,
                               const std::filesystem::path& folder, Log log)
    : devices_(devices),
      problem_(problem),
      partition_(problem),
      place_{folder, false, problem.processes.place().local_count},
      log_(std::move(log)) {
  if (problem_.options.scratch.empty()) return;
  place_.folder = problem_.options.scratch;
  place_.always_on_disk = true;
  if (std::error_code ignored; !std::filesystem::is_directory(place_.folder, ignored)) {
    fail<FileError>("scratch: {} is not a folder", problem_.options.scratch);
  }
}

double centre_of(const Problem& problem, const Scan& scan, const Log& log) {
  if (!problem.makes_slices()) return problem.options.center.value_or(0);
  const double centre =
      problem.options.center ? *problem.options.center : find_centre(problem, scan.planes[0], log);
  const auto width = static_cast<double>(problem.columns() - 1);
  constexpr double turn = 2 * std::numbers::pi;
  if (!problem.options.half_acquisition && std::abs(centre - width / 2) > width / 20 &&
      !has_missing_wedge(directions_of(problem.angles, turn), turn)) {
    log.warn(
        "the axis of this full turn is off the middle: a sample that reaches more than {:.0f} "
        "pixels from it needs --half-acquisition",
        std::min(centre, width - centre));
  }
  return centre;
}

void Reconstruction::prepare(std::size_t size) {
  if (engine_ && size == size_) return;
  engine_.reset();
  engine_ = devices_.empty() ? make_gold_engine(problem_, size)
                             : make_device_engine(devices_, problem_, size);
  size_ = size;
}

// All chosen rows of this process's views. Null if cancelled.
SharedFrames Reconstruction::first_pass(const Scan& scan, Tallies& tallies, const GoOn& go_on) {
  Scan own = partition_.own_views(scan);
  if (!problem_.phase) return spooled(*own.planes[0].projections, problem_.rows, place_, go_on);
  for (Exposures& plane : own.planes) {
    if (plane.projections->block().frames > deepest_frame_block) {
      plane.projections = spooled(*plane.projections, {0, problem_.frame[0]}, place_,
                                  [&](std::size_t) { return go_on(0); });
    }
    if (!plane.projections) return nullptr;
  }
  const auto spool = std::make_shared<FrameSpool>(partition_.views.count,
                                                  Shape{problem_.rows.count, problem_.columns()},
                                                  DType::float32, place_);
  return engine_->retrieve_phase(own, *spool, tallies, go_on).cancelled ? nullptr : spool;
}

Result Reconstruction::run(const Scan& scan, double centre, const RowSink& sink,
                           const ProgressCallback& progress) {
  const Range rows = problem_.rows;
  Centres centres = problem_.makes_slices() ? problem_.centres(centre) : Centres{};
  centres.of_slices = partition_.own_rows(centres.of_slices, 1);
  prepare(problem_.slice_size(centre));
  const Communicator& all = problem_.processes;
  const SharedFrames& frames = scan.planes[0].projections;
  // Compressed frames would be decoded again for every chunk of rows.
  const std::size_t at_once = all.size() > 1 ? partition_.turns.block : 2 * engine_->chunk();
  const bool has_first_pass =
      problem_.phase || std::min(frames->block().rows, rows.count) > at_once;
  const std::size_t before = has_first_pass ? problem_.views() : 0;
  std::size_t reported = 0;
  const auto report_done = [&](std::size_t earlier, std::size_t own, std::size_t most) {
    reported = std::max(reported, earlier + std::min(own * all.size(), most));
    return progress({reported, before + rows.count});
  };

  Result result{.figures = {{"slices", std::int64_t{0}}}, .cancelled = true};
  if (problem_.makes_slices()) result.figures["center"] = centre;
  Tallies tallies;
  RowSource source{partition_.own_rows(frames, rows.first)};
  if (has_first_pass) {
    source.frames =
        first_pass(scan, tallies, [&](std::size_t done) { return report_done(0, done, before); });
    if (all.any(!source.frames)) return result;
    source.frames = partition_.exchanged(source.frames, problem_.views(), place_);
  }
  source.calibration =
      problem_.phase ? Calibration(partition_.rows.size() * problem_.columns())
                     : partition_.own_rows(calibrate(scan.planes[0], rows), problem_.columns());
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
  report(tallies, all, log_, result);
  return result;
}

}  // namespace beamcl::tomo
