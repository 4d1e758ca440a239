#include "tomo/products/volume.hpp"

#include <atomic>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "tomo/engines/laminography.hpp"

namespace beamcl::tomo {
namespace {

void clear_corners(Array& slices) {
  const std::size_t size = slices.shape()[1];
  const double middle = static_cast<double>(size - 1) / 2;
  const auto values = slices.values<float>();
  parallel_each(values.size() / size, [&](std::size_t line) {
    for (std::size_t column = 0; column < size; ++column) {
      if (std::hypot(static_cast<double>(line % size) - middle,
                     static_cast<double>(column) - middle) > middle + 0.5)
        values[line * size + column] = 0;
    }
  });
}

// Each device takes a slab at a time. Gives the number of slices made.
std::size_t make_leaning_slices(const Workplace& workplace, const Problem& problem,
                                const FrameSource& views, double centre, const RowSink& sink,
                                const ProgressCallback& progress) {
  const Numbers tried = problem.options.try_centers.empty() ? Numbers() : problem.tried_centres();
  const std::size_t count = problem.results(),
                    workers = std::max<std::size_t>(workplace.devices.size(), 1);
  std::vector<std::unique_ptr<Laminography>> each;
  std::size_t slab = tried.empty() ? ceil_div(count, workers) : 1;
  for (std::size_t i = 0; i < workers; ++i) {
    each.push_back(make_laminography(
        workplace.devices.empty() ? nullptr : workplace.devices[i].get(), problem, slab));
    slab = std::min(slab, each.back()->slab());
  }
  const std::vector<Range> slabs = pieces({0, count}, slab);
  std::atomic<bool> is_wanted = true;
  for (std::size_t first = 0; first < slabs.size(); first += workers) {
    std::vector<std::optional<Array>> made(std::min(workers, slabs.size() - first));
    run_threads(made.size(), [&](std::size_t i) {
      const Range own = slabs[first + i];
      const Range slices{problem.rows.first + (tried.empty() ? own.first : problem.rows.count / 2),
                         own.count};
      made[i] = (*each[i])(views, tried.empty() ? centre : tried[own.first], slices, [&] {
        if (i == 0 && !progress({own.first, count})) is_wanted = false;
        return is_wanted.load();
      });
    });
    for (std::size_t i = 0; i < made.size(); ++i) {
      auto& slices = made[i];
      if (!slices) return slabs[first + i].first;
      if (problem.options.circle) clear_corners(*slices);
      sink(slabs[first + i], *slices);
    }
  }
  return count;
}

// The sinogram is repeated as the rows of a scan whose axis moves by a step from each to the next.
std::size_t sweep_centres(const Workplace& workplace, const Problem& problem,
                          const SharedFrames& views, const RowSink& sink,
                          const ProgressCallback& progress) {
  const Numbers tried = problem.tried_centres();
  Problem sweep = problem.alone();
  sweep.frame[0] = tried.size();
  sweep.rows = {0, tried.size()};
  sweep.dtype = DType::float32;
  sweep.phase.reset();
  sweep.options.line_integrals = true;
  sweep.options.zingers = false;
  sweep.options.rings = Rings::none;
  sweep.options.center_slope = tried.size() > 1 ? tried[1] - tried[0] : 0;
  const Planes planes{
      CalibratedViews::as_they_are(select_rows(views, std::vector<std::size_t>(tried.size())))};
  const Result result = Reconstruction(workplace, sweep)
                            .run(planes, {(tried.front() + tried.back()) / 2}, sink, progress);
  return std::get<std::int64_t>(result.figures.at("slices"));
}

}  // namespace

Result make_volume(const Workplace& workplace, const Problem& problem, const Planes& planes,
                   const RotationAxis& axis, const RowSink& sink,
                   const ProgressCallback& progress) {
  if (is_row_by_row(problem))
    return Reconstruction(workplace, problem).run(planes, axis, sink, progress);
  Problem first = problem;
  first.options.stop_at = Stage::sinograms;
  first.rows = problem.is_laminography() ? Range{0, problem.frame[0]}
                                         : Range{problem.rows.first + problem.rows.count / 2, 1};
  const bool is_first = problem.processes.is_first_process();
  const auto sinograms = is_first ? std::make_shared<FrameSpool>(
                                        first.rows.count, Shape{problem.views(), problem.columns()},
                                        DType::float32, workplace.spool)
                                  : nullptr;
  const RowSink keep = [&](Range rows, const Array& images) {
    sinograms->write_band(rows, {0, problem.views()}, images.data());
  };
  Result result = Reconstruction(workplace, first).run(planes, axis, keep, progress);
  std::size_t made = 0;
  if (is_first && !result.cancelled) {
    const SharedFrames views = swap_frames_and_rows(sinograms);
    made = problem.is_laminography()
               ? make_leaning_slices(workplace, problem, *views, axis.centre, sink, progress)
               : sweep_centres(workplace, problem, views, sink, progress);
  }
  result.cancelled = problem.processes.any(is_first && made < problem.results());
  result.figures["slices"] = static_cast<std::int64_t>(made);
  return result;
}

}  // namespace beamcl::tomo
