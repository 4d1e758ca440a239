// Moves the probe by each frame's own shift, by Fourier's shift theorem, and gradients back.
#pragma once

#include "ops/fft/line_transform.hpp"
#include "ptycho/data/segment.hpp"

namespace beamcl::ptycho {

class FrameShifter {
 public:
  // What a step works on.
  struct Batch {
    const Segment& segment;
    const Buffer& vectors;
    const Buffer& ramps;
    const Buffer& chi;
  };

  FrameShifter(Device& device, const Problem& problem, std::size_t most_frames);

  // Fills `lights`.
  void shift_probes(const Batch& batch);
  // Replaces chi by each frame's gradient for the probe, and fills `probe_slopes`. In the near
  // field it also fills `moved_back`.
  void shift_back(const Batch& batch);

  Buffer lights;
  // The probe's derivative along the rows, and then along the columns.
  Buffer probe_slopes;
  // For each sample, d loss / d shift from moving the exit wave back.
  Buffer moved_back;

 private:
  // As in batch_shift.cl.
  enum class Action { shift, shift_back, slope, project_slope };
  struct Step {
    Action action;
    std::size_t frames;
    // Unless it is a stack, all frames share it.
    const Buffer& source;
    bool is_stack;
    bool in_window;
    const Buffer& target;
    std::size_t target_start = 0;
  };

  void filter(std::size_t axis, const Batch& batch, const Step& step);

  const Problem& problem_;
  std::size_t samples_;
  std::array<LineTransform, 2> along_;
};

}  // namespace beamcl::ptycho
