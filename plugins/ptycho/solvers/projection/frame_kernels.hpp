// The kernels that pass over the frame stack. They come in three forms: fused for GPUs, general
// around a library's FFT, and shaped for CPUs.
#pragma once

#include "device/program.hpp"
#include "ptycho/data/segment.hpp"
#include "ptycho/solvers/projection/schedule.hpp"

namespace beamcl::ptycho {

class FrameKernels {
 public:
  FrameKernels(const FrameKernels&) = delete;
  FrameKernels& operator=(const FrameKernels&) = delete;
  virtual ~FrameKernels() = default;

  // `probe` is the segment's shifted probes with sub-pixel positions.
  // Updates the stack, which starts as probe x window if `fresh`. Returns how many frame groups of
  // probe sums it leaves in group_sums.
  virtual std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object,
                             bool fresh, double beta) = 0;
  // For up to `batch` frames. Returns how many parts of each frame's squared misfit, or of that
  // which noise would leave, it puts in misfits. With a background, it leaves the frames' counts by
  // the model in models.
  virtual std::size_t compare(const Segment& segment, Range frames, const Buffer& probe,
                              const Buffer& object, bool of_noise) = 0;
  // The object sums of some of the tiles in the segment's list.
  void overlap(const Segment& segment, Range tiles, const Buffer& probe, const Buffer& sums,
               bool accumulate);
  // Brings the layout up to date with the problem's object.
  virtual void fit_object();
  // With complex.cl and ptycho_common.cl, in this form's layout.
  Program build_for_layout(Defines more, bcl_source source) const;

  std::string name;
  Layout layout;
  std::size_t batch = 0;
  Buffer group_sums;
  Buffer misfits;
  // Only with a background, in the slots' order.
  Buffer background;
  Buffer models;

 protected:
  FrameKernels(Device& device, const Problem& problem, std::string form, std::size_t pitch);

  // What ptycho_common.cl needs, and `more`.
  Defines defines(Defines more = {}) const;
  // How many items, up to `wanted`, a scratch buffer may hold; at least one.
  std::size_t affordable(std::size_t wanted, std::size_t item_bytes,
                         std::uint64_t most_bytes) const;
  // Allocates group_sums, and sets the layout's frame groups.
  void allocate_frame_groups(std::size_t wanted);
  // Once the slots and the batch are known.
  void allocate_background();
  // The near field's tables, given the frequency at each place along the rows and the columns.
  void upload_transfer(const std::array<std::vector<std::size_t>, 2>& frequencies);
  // Appends the next slot of a stored frame, given its element of the unshifted transform.
  void add_slot(std::size_t row, std::size_t column);
  void use_tiled_overlap();

  Device& device_;
  const Problem& problem_;
  Buffer transfer_;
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
