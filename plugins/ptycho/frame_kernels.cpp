#include "frame_kernels.hpp"

#include "complex.cl.hpp"
#include "ptycho_common.cl.hpp"
#include "ptycho_overlap.cl.hpp"

namespace beamcl::ptycho {
namespace {

double unitary(const Problem& problem) {
  return 1 / std::sqrt(static_cast<double>(problem.frame_pixels()));
}

}  // namespace

FrameKernels::FrameKernels(Device& device, const Problem& problem, std::string form,
                           std::size_t pitch)
    : name(std::move(form)),
      layout{pitch, problem.object_columns + pitch - problem.columns},
      device_(device),
      problem_(problem) {}

Defines FrameKernels::defines(Defines more) const {
  more.insert({{"ROWS", macro(problem_.rows)},
               {"COLUMNS", macro(problem_.columns)},
               {"PITCH", macro(layout.pitch)},
               {"UNITARY", unitary(problem_)},
               {"COUNTS_ARE_16_BIT", problem_.small_counts}});
  return more;
}

double FrameKernels::weight() const {
  return unitary(problem_) / (1 + problem_.options.beta);
}

std::size_t FrameKernels::affordable(std::size_t wanted, std::size_t item_bytes,
                                     std::uint64_t most_bytes) const {
  const DeviceInfo& info = device_.info();
  const std::uint64_t bytes = std::min({most_bytes, info.memory / 32, info.max_allocation});
  return std::max<std::size_t>(
      1, std::min<std::size_t>({wanted, problem_.frames, bytes / item_bytes}));
}

std::size_t FrameKernels::allocate_slices(std::size_t wanted) {
  const std::size_t bytes = 3 * problem_.rows * layout.pitch * sizeof(float);
  // Every core needs a slice, however large the frames.
  const std::size_t cores = device_.is_cpu() ? device_.info().compute_units : 1;
  const std::size_t slices = std::max(affordable(wanted, bytes, 48 << 20), std::min(cores, wanted));
  slice_sums = device_.allocate(slices * bytes);
  return slices;
}

void FrameKernels::add_slot(std::size_t row, std::size_t column) {
  layout.pixel_in_slot.push_back(centred_index(row, column, problem_.rows, problem_.columns));
}

void FrameKernels::use_tiled_overlap() {
  overlap_group_size_ = device_.group_size(256);
  layout.tile_columns = std::min<std::size_t>(overlap_group_size_, 64);
  layout.tile_rows = overlap_group_size_ / layout.tile_columns;
  overlap_ = Program(device_,
                     defines({{"TILE_ROWS", macro(layout.tile_rows)},
                              {"TILE_COLUMNS", macro(layout.tile_columns)}}),
                     {kernels::complex, kernels::ptycho_common, kernels::ptycho_overlap})
                 .kernel("overlap_tiles");
}

void FrameKernels::overlap(const Segment& segment, const Buffer& probe, const Buffer& sums,
                           bool accumulate) {
  (*overlap_)({{tiles(), 1}, overlap_group_size_}, segment.stack, segment.corners,
              segment.list_starts, segment.lists, probe, problem_.object_rows, layout.object_pitch,
              sums, accumulate);
}

std::unique_ptr<FrameKernels> make_frame_kernels(Device& device, const Problem& problem) {
  std::unique_ptr<FrameKernels> own;
  if (problem.options.fft == FftChoice::automatic) {
    own = device.is_cpu() ? make_cpu_kernels(device, problem) : make_fused_kernels(device, problem);
  }
  return own ? std::move(own) : make_general_kernels(device, problem);
}

}  // namespace beamcl::ptycho
