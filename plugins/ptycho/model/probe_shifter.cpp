#include "ptycho/model/probe_shifter.hpp"

#include "kernels/ptycho/model/ptycho_shift.cl.hpp"

namespace beamcl::ptycho {
namespace {

Buffer upload_ramps(Device& device, std::size_t length) {
  std::vector<std::complex<float>> ramps;
  for (std::int32_t step = -subpixel_steps / 2; step <= subpixel_steps / 2; ++step) {
    for (std::size_t k = 0; k < length; ++k)
      ramps.emplace_back(shift_factor(frequency(k, length), step) / static_cast<double>(length));
  }
  return device.allocate_copy(ramps);
}

LineTransform::Design shift_design(const Problem& problem, const Layout& layout, bool of_columns) {
  const std::size_t images =
      problem.options.modes *
      (of_columns ? most_frame_groups(problem, layout, problem.frames) : step_count);
  return {.name = of_columns ? "shift_columns" : "shift_rows",
          .kind = LineTransform::Kind::filter,
          .length = of_columns ? problem.rows : problem.columns,
          .most_lines = images * (of_columns ? problem.columns : problem.rows),
          .ends = {kernels::ptycho_shift},
          .defines = {{"ROWS", macro(problem.rows)},
                      {"COLUMNS", macro(problem.columns)},
                      {"PITCH", macro(layout.pitch)},
                      {"STEPS", macro(subpixel_steps)}},
          .interleaved = of_columns};
}

}  // namespace

ProbeShifter::ProbeShifter(Device& device, const Problem& problem, const Layout& layout,
                           const Program& program)
    : problem_(problem),
      size_(problem.options.modes * problem.rows * layout.pitch),
      group_size_(device.group_size(256)),
      row_ramps_(upload_ramps(device, problem.columns)),
      column_ramps_(upload_ramps(device, problem.rows)),
      by_step_(device.allocate(step_count * size_ * sizeof(cl_float2))),
      denominators_(device.allocate(step_count * size_ * sizeof(float))),
      shift_rows_(device, shift_design(problem, layout, false)),
      shift_columns_(device, shift_design(problem, layout, true)),
      form_gradients_(program.kernel("form_gradients")),
      add_by_step_(program.kernel("add_by_step")),
      add_gradients_(program.kernel("add_gradients")) {}

void ProbeShifter::shift_probes(const Buffer& probe, const Segment& segment) {
  const std::size_t modes = problem_.options.modes;
  shift_rows_(step_count * modes * problem_.rows, probe, by_step_, segment.frame_groups, row_ramps_,
              1, modes);
  shift_columns_(segment.frame_group_count * modes * problem_.columns, by_step_,
                 segment.shifted_probes, segment.frame_groups, column_ramps_, 1, modes);
}

void ProbeShifter::add_sums(const Segment& segment, const Buffer& group_sums, const Buffer& probe,
                            const Buffer& sums, bool accumulate) {
  const std::size_t modes = problem_.options.modes;
  form_gradients_(Grid::covering(size_, group_size_, segment.frame_group_count), group_sums, size_,
                  segment.shifted_probes);
  shift_columns_(segment.frame_group_count * modes * problem_.columns, segment.shifted_probes,
                 segment.shifted_probes, segment.frame_groups, column_ramps_, -1, modes);
  add_by_step_(Grid::covering(size_, group_size_, step_count), segment.shifted_probes, group_sums,
               segment.step_starts, size_, by_step_, denominators_);
  shift_rows_(step_count * modes * problem_.rows, by_step_, by_step_, segment.frame_groups,
              row_ramps_, -1, modes);
  add_gradients_(Grid::covering(size_, group_size_), by_step_, denominators_, step_count, probe,
                 size_, sums, accumulate);
}

}  // namespace beamcl::ptycho
