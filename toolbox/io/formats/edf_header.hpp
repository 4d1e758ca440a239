#pragma once

#include "beamcl/array.hpp"
#include "beamcl/settings.hpp"

namespace beamcl {

// For frame `index` of uint8, uint16, float32 or float64 pixels, padded to a multiple of 512 bytes.
std::string edf_header(DType dtype, const Shape& shape, std::size_t index,
                       const Settings& notes = {});

}  // namespace beamcl
