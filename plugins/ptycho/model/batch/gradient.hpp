// What a pass over the frames takes and gives, on a device or in the gold code.
// kernels/ptycho/model/batch/batch_model.cl has the formulas.
#pragma once

#include "base/partition.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// One vector holds the probe's modes, the eigenprobes, the roots of the background, and the
// object's slices. Sizes count complex numbers, so the roots go in pairs.
struct VectorLayout {
  VectorLayout(const Problem& problem, std::size_t object_pixels)
      : eigenprobe_start(problem.options.modes * problem.frame_pixels()),
        background_start(problem.options.probes() * problem.frame_pixels()),
        object_start(background_start +
                     (problem.options.background ? ceil_div(problem.frame_pixels(), 2) : 0)),
        size(object_start + problem.options.slices * object_pixels) {}

  // From one vector to the next. Kernels may read a strip beyond the last window.
  std::size_t stride() const { return round_up(size + 16, 64); }

  std::size_t eigenprobe_start;
  std::size_t background_start;
  std::size_t object_start;
  std::size_t size;
};

// The noise's loss is the misfit that photon noise alone would leave. It has no gradient.
enum class Loss { amplitude, poisson, noise };

struct Pose {
  // Of the probe, from the window's corner, in pixels.
  RowColumn shift{};
  // On the model's counts.
  double gain = 1;

  bool operator==(const Pose&) const = default;
};

struct Pass {
  Loss loss;
  // Otherwise the poses' shifts must be zero.
  bool is_shifted;
  std::vector<Pose> poses;
  // These only for the whole model. The first two are by frame.
  std::vector<RowColumn> paths;
  Numbers probe_weights;
  SliceStep slice_step;
};

struct FrameSums {
  double loss;
  // Of the amplitudes, whatever the loss.
  double misfit;
  // d loss / d ln gain
  double gain_slope;
  // d loss / d shift, if the pass is shifted.
  RowColumn shift_slope;
  // d loss / d each of its numbers, if the depth is refined.
  SliceStep step_slopes;
  // d loss / d weight, for each of Options::probe_weights.
  Numbers weight_slopes;
};

}  // namespace beamcl::ptycho
