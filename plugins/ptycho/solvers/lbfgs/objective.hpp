// The loss over all ranks' frames, and its gradient.
#pragma once

#include "ptycho/solvers/lbfgs/frame_unknowns.hpp"
#include "ptycho/solvers/lbfgs/gradient_engine.hpp"

namespace beamcl::ptycho {

struct Evaluation {
  double loss = 0;
  // Of the amplitudes, over this rank's frames.
  double own_misfit = 0;
  // For the frames' unknowns.
  Numbers gradient;
  // Of this rank's frames.
  std::vector<FrameSums> sums;
};

class Objective {
 public:
  Objective(const Problem& problem, GradientEngine& engine, const FrameUnknowns& frames)
      : problem_(problem), engine_(engine), frames_(frames) {}

  // As given, unless they are among the `values`, which are the frames' unknowns.
  std::vector<RowColumn> positions(const Numbers& values) const;
  // Moves the windows to the rounded positions. They stay there while refinement moves the probes,
  // since a jump would be a step in the loss. False if none has moved.
  bool place(const std::vector<RowColumn>& positions);
  const std::vector<RowColumn>& corners() const { return corners_; }
  void forget_corners() { corners_.clear(); }

  // At the engine's trial point. Every rank must call it.
  Evaluation evaluate(const Numbers& values, Loss loss, bool is_shifted, Communicator& ranks);

  // Of the penalties on the differences of neighbouring slices, and on the beam's pointing.
  double depth_weight = 0;
  double pointing_weight = 0;

 private:
  void add_depth_slopes(const Numbers& values, Evaluation& result) const;

  const Problem& problem_;
  GradientEngine& engine_;
  const FrameUnknowns& frames_;
  std::vector<RowColumn> corners_;
};

}  // namespace beamcl::ptycho
