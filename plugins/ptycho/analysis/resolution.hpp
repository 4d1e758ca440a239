// The Fourier ring correlation between two reconstructions on the same pixels.
#pragma once

#include <array>

#include "base/text.hpp"

namespace beamcl::ptycho {

// Adds the array "frc" and the figure "resolution_pixels": half the period at which the correlation
// first falls below van Heel and Schatz's half-bit threshold.
void correlate_halves(const std::array<Result, 2>& halves, const Log& log, Result& result);

}  // namespace beamcl::ptycho
