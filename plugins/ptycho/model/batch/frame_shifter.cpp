#include "ptycho/model/batch/frame_shifter.hpp"

#include "kernels/ptycho/model/batch/batch_shift.cl.hpp"
#include "ptycho/model/batch/gradient.hpp"

namespace beamcl::ptycho {
namespace {

LineTransform plan_filter(Device& device, const Problem& problem, std::size_t frames,
                          std::size_t axis) {
  const std::size_t length = axis == 0 ? problem.rows : problem.columns;
  return {device,
          {.name = axis == 0 ? "filter_columns" : "filter_rows",
           .kind = LineTransform::Kind::filter,
           .length = length,
           .most_lines = frames * problem.options.modes * problem.frame_pixels() / length,
           .ends = {kernels::batch_shift},
           .defines = {{"ROWS", macro(problem.rows)},
                       {"COLUMNS", macro(problem.columns)},
                       {"MODES", macro(problem.options.modes)},
                       {"OBJECT_START", macro(VectorLayout(problem, 0).object_start)}},
           .interleaved = axis == 0}};
}

}  // namespace

FrameShifter::FrameShifter(Device& device, const Problem& problem, std::size_t most_frames)
    : problem_(problem),
      samples_(problem.options.modes * problem.frame_pixels()),
      along_{plan_filter(device, problem, most_frames, 0),
             plan_filter(device, problem, most_frames, 1)} {
  lights = device.allocate(most_frames * samples_ * sizeof(cl_float2));
  probe_slopes = device.allocate(2 * samples_ * sizeof(cl_float2));
  if (problem.options.is_near_field()) moved_back = device.allocate(lights.bytes());
}

void FrameShifter::filter(std::size_t axis, const Batch& batch, const Step& step) {
  along_[axis](step.frames * samples_ / (axis == 0 ? problem_.rows : problem_.columns),
               static_cast<int>(step.action), step.source, step.is_stack ? samples_ : 0,
               step.in_window, batch.vectors, problem_.object_columns, batch.segment.places,
               batch.ramps, batch.chi, step.target, step.target_start);
}

void FrameShifter::shift_probes(const Batch& batch) {
  const std::size_t frames = batch.segment.frames.count;
  filter(0, batch, {Action::shift, frames, batch.vectors, false, false, lights});
  filter(1, batch, {Action::shift, frames, lights, true, false, lights});
}

void FrameShifter::shift_back(const Batch& batch) {
  const std::size_t frames = batch.segment.frames.count;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (batch.segment.frames.first == 0)
      filter(axis, batch,
             {Action::slope, 1, batch.vectors, false, false, probe_slopes, axis * samples_});
    if (problem_.options.is_near_field())
      filter(axis, batch, {Action::project_slope, frames, lights, true, true, moved_back});
  }
  filter(1, batch, {Action::shift_back, frames, batch.chi, true, true, batch.chi});
  filter(0, batch, {Action::shift_back, frames, batch.chi, true, false, batch.chi});
}

}  // namespace beamcl::ptycho
