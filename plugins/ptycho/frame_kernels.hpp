// The kernels that pass over the frame stack. They come in three forms: fused for GPUs, general
// around a library's FFT, and shaped for CPUs.
#pragma once

#include "partition.hpp"
#include "problem.hpp"
#include "program.hpp"

namespace beamcl::ptycho {

// Some frames on a device: few enough for one allocation, int indices and a short launch.
struct Segment {
  Range frames;
  Buffer stack;
  Buffer measured;
  Buffer corners;
  // The frames that touch tile t of the object are lists[list_starts[t], list_starts[t + 1]).
  Buffer list_starts;
  Buffer lists;
};

// Frames first + step i of a segment, for i < count.
struct Stride {
  std::size_t first;
  std::size_t step;
  std::size_t count;
};

// How a form of the kernels wants its arrays.
struct Layout {
  std::size_t pitch = 0;  // of the probe and the stack
  std::size_t object_pitch = 0;
  std::size_t tile_rows = 0;
  std::size_t tile_columns = 0;
  // The detector pixel in each slot of a stored frame; for padding, the number of pixels.
  std::vector<std::uint32_t> pixel_in_slot;
};

class FrameKernels {
 public:
  FrameKernels(const FrameKernels&) = delete;
  FrameKernels& operator=(const FrameKernels&) = delete;
  virtual ~FrameKernels() = default;

  // Updates the stack, which starts as probe x window if `fresh`. Returns how many slices of
  // probe sums it leaves in slice_sums.
  virtual std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object,
                             bool fresh) = 0;
  // For up to `batch` frames. Returns how many parts of the squared misfit it leaves in misfits.
  virtual std::size_t compare(const Segment& segment, Stride frames, const Buffer& probe,
                              const Buffer& object) = 0;
  // The object sums.
  void overlap(const Segment& segment, const Buffer& probe, const Buffer& sums, bool accumulate);

  std::size_t tiles_across() const { return ceil_div(layout.object_pitch, layout.tile_columns); }
  std::size_t tiles() const {
    return tiles_across() * ceil_div(problem_.object_rows, layout.tile_rows);
  }

  std::string name;
  Layout layout;
  std::size_t batch = 0;
  Buffer slice_sums;
  Buffer misfits;

 protected:
  FrameKernels(Device& device, const Problem& problem, std::string form, std::size_t pitch);

  // What ptycho_common.cl needs, and `more`.
  Defines defines(Defines more = {}) const;
  // The gain's factor: see modulus_gain.
  double weight() const;
  // How many items, up to `wanted`, a scratch buffer may hold; at least one.
  std::size_t affordable(std::size_t wanted, std::size_t item_bytes,
                         std::uint64_t most_bytes) const;
  // Allocates slice_sums, and returns the number of slices.
  std::size_t allocate_slices(std::size_t wanted);
  // Appends the next slot of a stored frame, given its element of the unshifted spectrum.
  void add_slot(std::size_t row, std::size_t column);
  void use_tiled_overlap();

  Device& device_;
  const Problem& problem_;
  std::optional<Kernel> overlap_;
  std::size_t overlap_group_size_ = 1;
};

// Null if the shape has no fused kernels, or the device cannot run them.
std::unique_ptr<FrameKernels> make_fused_kernels(Device& device, const Problem& problem);
std::unique_ptr<FrameKernels> make_general_kernels(Device& device, const Problem& problem);
std::unique_ptr<FrameKernels> make_cpu_kernels(Device& device, const Problem& problem);
// The fastest form that the settings allow.
std::unique_ptr<FrameKernels> make_frame_kernels(Device& device, const Problem& problem);

}  // namespace beamcl::ptycho
