#pragma once

#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

// The same beam on other pixels, whose size is `ratios` times the old. The windows' middles
// coincide. Frequencies that the new pixels cannot hold are dropped, and beyond the old window
// there is no light.
Array resampled_probe(const Array& probe, const Shape& shape, const RowColumn& ratios);

}  // namespace beamcl::ptycho
