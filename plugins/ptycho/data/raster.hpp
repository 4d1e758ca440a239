// Scans whose frames come as (scan rows, scan columns, rows, columns).
#pragma once

#include "ptycho/options.hpp"

namespace beamcl::ptycho {

// Frames, positions and masks as one list each. They share the given memory.
Arrays as_lists(Arrays inputs);

// (frames, 2): each frame's row and column in the raster. `frames` is the shape of all frames. If
// that has three axes and `given` is empty, the raster must be a square.
Array raster_positions(const Shape& frames, const Numbers& given);

}  // namespace beamcl::ptycho
