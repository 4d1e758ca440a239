#include "ptycho/model/multislice/worker_frame.hpp"

#include "base/elements.hpp"
#include "kernels/ops/fft/small_dft.cl.hpp"
#include "kernels/ops/fft/vector_fft.cl.hpp"
#include "kernels/ptycho/model/multislice/frame_in_lines.cl.hpp"
#include "kernels/ptycho/model/multislice/frame_in_memory.cl.hpp"
#include "kernels/ptycho/model/multislice/frame_in_registers.cl.hpp"
#include "kernels/ptycho/model/multislice/frame_in_stages.cl.hpp"
#include "kernels/ptycho/model/multislice/frame_in_strips.cl.hpp"
#include "kernels/ptycho/model/multislice/frame_on_gpu.cl.hpp"
#include "ops/fft/frame_fft.hpp"
#include "ops/fft/line_pass.hpp"
#include "ops/fft/vector_fft.hpp"
#include "ptycho/data/slot_orders.hpp"

namespace beamcl::ptycho {
namespace {

// Enough work-items to hide a GPU's latency, with the registers that these kernels need.
constexpr std::size_t worker_items_per_unit = 512;

std::array<std::vector<std::size_t>, 2> frequencies_in_order(const Problem& problem) {
  return {indices_in({0, problem.rows}), indices_in({0, problem.columns})};
}

std::array<std::vector<std::size_t>, 2> frequencies_of_stages(const Problem& problem) {
  auto frequencies = frequencies_in_order(problem);
  for (std::vector<std::size_t>& axis : frequencies) {
    const VectorFft fft(axis.size());
    for (std::size_t& k : axis) k = fft.frequency_at(k);
  }
  return frequencies;
}

// `element` is a pixel in the near field, and otherwise a place in the tables.
std::uint32_t detector_pixel(const Problem& problem, const WorkerFrame& frame, Element element) {
  if (element[0] >= problem.rows || element[1] >= problem.columns) return problem.frame_pixels();
  for (std::size_t axis = 0; axis < 2 && !problem.options.is_near_field(); ++axis)
    element[axis] = frame.frequencies[axis][element[axis]];
  return problem.pixel_of(element[0], element[1]);
}

WorkerFrame in_strips(const Problem& problem) {
  constexpr std::size_t lanes = VectorFft::lanes;
  WorkerFrame frame{.form = "cpu",
                    .images = 2,
                    .defines = {{"VECTORISED", true}},
                    .fft = {kernels::small_dft, kernels::vector_fft},
                    .generated = VectorFft(problem.columns).source("row") +
                                 VectorFft(problem.rows).source("column"),
                    .sources = {kernels::frame_in_strips},
                    .frequencies = frequencies_of_stages(problem)};
  const bool is_near = problem.options.is_near_field();
  const std::size_t rows = round_up(problem.rows, lanes),
                    columns = round_up(problem.columns, lanes);
  for (std::size_t slot = 0, length = is_near ? rows : columns; slot < rows * columns; ++slot) {
    const std::size_t along = slot / lanes % length;
    const std::size_t across = slot / lanes / length * lanes + slot % lanes;
    frame.pixel_in_slot.push_back(
        detector_pixel(problem, frame, is_near ? Element{along, across} : Element{across, along}));
  }
  return frame;
}

WorkerFrame in_registers(const Problem& problem, const FrameFft& fft) {
  WorkerFrame frame{.form = "registers",
                    .items = fft.items(),
                    .workers_per_unit = ceil_div(worker_items_per_unit, fft.items()),
                    .defines = fft.defines(),
                    .fft = FrameFft::sources(),
                    .sources = {kernels::frame_in_registers, kernels::frame_on_gpu},
                    .twiddles = to_array(fft.twiddles(), {fft.twiddles().size()}),
                    .frequencies = frequencies_in_order(problem)};
  for (std::size_t slot = 0; slot < problem.frame_pixels(); ++slot) {
    const std::size_t item = slot % fft.items(), k = slot / fft.items();
    frame.pixel_in_slot.push_back(detector_pixel(
        problem, frame,
        problem.options.is_near_field() ? fft.pixel_at(item, k) : fft.bin_at(item, k)));
  }
  return frame;
}

// Completes a frame whose transforms need so much local memory.
WorkerFrame in_memory(const Device& device, const Problem& problem, WorkerFrame frame,
                      bcl_source transforms, std::size_t local_bytes) {
  local_bytes += problem.rows * (problem.columns | 1U) * sizeof(cl_float2);
  frame.defines["FRAME_IS_LOCAL"] = local_bytes <= usable_local_memory(device.info());
  frame.workers_per_unit = ceil_div(worker_items_per_unit, frame.items);
  frame.images = 1;
  frame.sources = {kernels::frame_in_memory, transforms, kernels::frame_on_gpu};
  for (std::size_t slot = 0; slot < problem.frame_pixels(); ++slot) {
    frame.pixel_in_slot.push_back(
        detector_pixel(problem, frame, {slot / problem.columns, slot % problem.columns}));
  }
  return frame;
}

WorkerFrame in_lines(const Device& device, const Problem& problem, const LinePass& pass) {
  WorkerFrame frame{.form = "fused",
                    .items = pass.group_size(),
                    .defines = pass.fft.defines(),
                    .fft = pass.fft.sources(),
                    .twiddles = pass.fft.twiddles(),
                    .frequencies = frequencies_in_order(problem)};
  frame.defines["GROUP_LINES"] = macro(pass.group_lines);
  return in_memory(device, problem, frame, kernels::frame_in_lines,
                   pass.group_lines * pass.fft.local_bytes());
}

WorkerFrame in_stages(const Device& device, const Problem& problem) {
  const VectorFft row(problem.columns), column(problem.rows);
  const auto stages = [&](bool is_inverse) {
    return row.stages("ROW_STAGE", "row", is_inverse) +
           column.stages("COLUMN_STAGE", "column", is_inverse);
  };
  const WorkerFrame frame{
      .form = "general",
      .items = device.group_size(256),
      .fft = {kernels::small_dft, kernels::vector_fft},
      .generated =
          fmt::format("{}{}#define FORWARD_STAGES {}\n#define INVERSE_STAGES {}\n",
                      row.roots("row"), column.roots("column"), stages(false), stages(true)),
      .frequencies = frequencies_of_stages(problem)};
  return in_memory(device, problem, frame, kernels::frame_in_stages, sizeof(cl_float2));
}

}  // namespace

std::vector<bcl_source> WorkerFrame::fft_sources() const {
  std::vector<bcl_source> all = fft;
  all.push_back({"transforms", generated.c_str()});
  return all;
}

std::vector<WorkerFrame> worker_frames(const Device& device, const Problem& problem) {
  if (device.is_cpu()) return {in_strips(problem)};
  std::vector<WorkerFrame> frames;
  if (device.form() != KernelForm::general) {
    if (const auto fft = FrameFft::for_device(device.info(), problem.rows, problem.columns))
      frames.push_back(in_registers(problem, *fft));
    const auto lines = plan_line_pass(device.info(), problem.columns, problem.rows, 16, 256);
    if (lines && problem.rows == problem.columns && problem.rows >= 32)
      frames.push_back(in_lines(device, problem, *lines));
  }
  frames.push_back(in_stages(device, problem));
  return frames;
}

}  // namespace beamcl::ptycho
