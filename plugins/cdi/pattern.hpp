// From the detector's counts to the amplitudes that are phased: centring, cropping and binning.
#pragma once

#include "cdi/problem.hpp"

namespace beamcl::cdi {

struct Measured {
  // In FFT order; negative where a pixel is missing.
  std::vector<float> amplitudes;
  // Where the given pattern has frequency 0.
  Numbers centre;
};

Measured measure(const Problem& problem, const Array& pattern, const Log& log);

}  // namespace beamcl::cdi
