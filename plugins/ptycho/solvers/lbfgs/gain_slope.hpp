// A slope in the gains' logarithms fits exactly as a slope in the object's absorption does. Steps
// keep the gains' mean slope at zero, which is right for flicker, but not for a beam that jumps.
#pragma once

#include "ptycho/data/regions.hpp"

namespace beamcl::ptycho {

// For each pixel along rows and columns: the slope that most neighbouring frames share, if there
// clearly is one. A weight of zero leaves a frame out.
std::optional<RowColumn> shared_gain_slope(const std::vector<RowColumn>& positions,
                                           const Numbers& log_gains, const Numbers& weights);

// From the gains to the object and the probe, with no change in the model.
void move_gain_slope(const Problem& problem, const Box& box, const std::vector<RowColumn>& corners,
                     const RowColumn& slope, Numbers& log_gains, Numbers& unknowns);

}  // namespace beamcl::ptycho
