// The masks of CXI and NeXus files, whose bits give reasons.
#pragma once

#include <cmath>

#include "base/elements.hpp"

namespace beamcl {

enum class MaskBits : std::int64_t {
  all_bad = 0,
  // These two bits say that there is signal, and that a pixel is in the support.
  cxi = 0x1000 | 0x10000,
  // The upper bits are tags, such as that of a virtual pixel.
  nxmx = ~0xFFFF
};

// uint8: 1 where a bit other than the harmless ones is set, or the value is no set of bits.
inline Array bad_pixels_in(const Array& mask, MaskBits harmless) {
  return mask_where(mask, [&](double bits) {
    return bits != std::floor(bits) ||
           (std::llround(bits) & ~static_cast<std::int64_t>(harmless)) != 0;
  });
}

}  // namespace beamcl
