// The host's side of kernels/ptycho/solvers/projection/ptycho_corrections.cl.
#pragma once

#include "ptycho/model/position_correction.hpp"
#include "ptycho/solvers/projection/frame_kernels.hpp"

namespace beamcl::ptycho {

class CorrectionKernels {
 public:
  CorrectionKernels(Device& device, const Problem& problem, FrameKernels& frames);

  // Fills in the segment's part of `all`, which is in the engine's order.
  void position_gradients(const Segment& segment, const Buffer& probe, const Buffer& object,
                          std::vector<PositionSums>& all);
  void restart(const Segment& segment, const std::vector<cl_int>& frames, const Buffer& probe,
               const Buffer& object);

  void add_to_background_sums(const Segment& segment, const Buffer& probe, const Buffer& object);
  // In the detector's order. It also clears them.
  std::vector<float> take_background_sums();
  void set_background(const std::vector<float>& background);

 private:
  Device& device_;
  const Problem& problem_;
  FrameKernels& frames_;
  std::size_t group_size_;
  Program program_;
  Kernel position_gradients_ = program_.kernel("position_gradients");
  Kernel restart_frames_ = program_.kernel("restart_frames");
  Kernel sum_background_ = program_.kernel("sum_background");
  // A segment's sums, or a list of its frames.
  Buffer by_frame_;
  Buffer background_sums_;
};

}  // namespace beamcl::ptycho
