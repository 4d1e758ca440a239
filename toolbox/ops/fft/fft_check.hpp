#pragma once

#include "ops/fft/fft.hpp"

namespace beamcl {

// A right plan stays far below this.
inline constexpr double most_fft_error = 1e-4;

// Transforms random numbers in `room`, whose content is lost. Some frequencies are compared with
// their direct sums, and every element with what the inverse transform gives back. The result is
// the largest error, relative to a typical value.
double fft_error(Device& device, FftPlan& plan, const FftLayout& layout, const Buffer& room);

}  // namespace beamcl
