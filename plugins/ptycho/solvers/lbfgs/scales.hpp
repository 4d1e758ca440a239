// The preconditioner: for each unknown, about one over the loss's curvature.
#pragma once

#include "ptycho/data/counts.hpp"
#include "ptycho/data/regions.hpp"
#include "ptycho/model/batch/gradient.hpp"

namespace beamcl::ptycho {

// The point that the scales are for, as one rank has it.
struct ScaledPoint {
  const Box& box;
  const FrameList& own_frames;
  const Numbers& unknowns;
  const Numbers& ownership;
  const std::vector<RowColumn>& positions;
  // Each frame's gain; 0 if it is left out.
  const Numbers& weights;
};

// Laid out as the unknowns. Every rank must call these two.
Numbers find_scales(const Problem& problem, const Summary& summary, const ScaledPoint& point,
                    bool holds_probe, Communicator& ranks);
// For each frame of the scan, along either axis.
Numbers position_curvatures(const Problem& problem, const ScaledPoint& point, Communicator& ranks);

}  // namespace beamcl::ptycho
