// The scattering vector in the frame of a film or a fibre.
#pragma once

#include "azint/options.hpp"

namespace beamcl::azint {

// The values of a PixelLayout, for a unit that is in the sample's frame.
Array places_in_sample(const Geometry& geometry, const Options& options, bool corners);

}  // namespace beamcl::azint
