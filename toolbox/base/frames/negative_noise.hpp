// Telling the noise that a subtracted dark leaves from a detector's negative flags.
#pragma once

#include "beamcl/array.hpp"

namespace beamcl {

inline constexpr double harmless_negative_share = 0.01;

// Whether more of the pixels are negative and unlike their neighbours. A detector's gaps are
// stripes of one value. All axes but the last count as rows, of which a few are sampled.
bool has_negative_noise(const Array& pixels);

}  // namespace beamcl
