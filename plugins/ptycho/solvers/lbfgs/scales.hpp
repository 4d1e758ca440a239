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
  // (frames, weights); empty while the probe does not vary.
  const Numbers& probe_weights;
  SliceGeometry geometry;
  double depth_weight;
};

// Laid out as the unknowns. Every rank must call these two.
void find_scales(const Problem& problem, const Summary& summary, const ScaledPoint& point,
                 bool holds_probe, Communicator& ranks, Numbers& scales);
// For each frame of the scan, along either axis.
Numbers position_curvatures(const Problem& problem, const ScaledPoint& point, Communicator& ranks);
// From those: for the spacing's logarithm and the two tilts, or 0 where they are held.
Numbers depth_curvatures(const Problem& problem, const Summary& summary, const ScaledPoint& point,
                         const Numbers& of_positions);

}  // namespace beamcl::ptycho
