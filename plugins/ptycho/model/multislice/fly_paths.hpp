// The motion during the exposures of a fly scan.
#pragma once

#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

// For positions in the order of their exposures, each at its exposure's middle: how far the beam
// moves while the detector counts, which it does for this share of the time.
std::vector<RowColumn> exposure_paths(const std::vector<RowColumn>& positions, double share);

// Where point `index` of `points` lies along a path, from its middle.
RowColumn point_on_path(const RowColumn& path, std::size_t index, std::size_t points);

}  // namespace beamcl::ptycho
