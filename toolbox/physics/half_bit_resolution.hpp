// The resolution at which two independent images stop agreeing, by the half-bit criterion.
#pragma once

#include <cmath>
#include <span>

#include "beamcl/array.hpp"

namespace beamcl {

// Sums over one ring or shell of two spectra.
struct ShellSums {
  double cross = 0;
  double first = 0;
  double second = 0;
  double count = 0;
};

struct HalfBitResolution {
  // (shells - 1, 3): cycles a pixel, the correlation, and the threshold.
  Array table;
  // Half a period. It is 1 if they agree at every frequency, and NaN if at none.
  double pixels;
};

// Shell k has the frequency k / side.
HalfBitResolution half_bit_resolution(std::span<const ShellSums> shells, std::size_t side);

}  // namespace beamcl
