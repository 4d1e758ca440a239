// What a pass over the frames takes and gives, on a device or in the gold code.
// kernels/ptycho/model/batch/batch_model.cl has the formulas.
#pragma once

#include "base/partition.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// One vector holds the probe, the roots of the background, and the object. Sizes count complex
// numbers, so the roots go in pairs.
struct VectorLayout {
  VectorLayout(const Problem& problem, std::size_t object_pixels)
      : background_start(problem.options.modes * problem.frame_pixels()),
        object_start(background_start +
                     (problem.options.background ? ceil_div(problem.frame_pixels(), 2) : 0)),
        size(object_start + object_pixels) {}

  // From one vector to the next. Kernels may read a strip beyond the last window.
  std::size_t stride() const { return round_up(size + 16, 64); }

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
};

struct FrameSums {
  double loss;
  // Of the amplitudes, whatever the loss.
  double misfit;
  // d loss / d ln gain
  double gain_slope;
  // d loss / d shift, if the pass is shifted.
  RowColumn shift_slope;
};

}  // namespace beamcl::ptycho
