// The detector's point spread: a Gaussian along rows and columns.
#pragma once

#include "beamcl/settings.hpp"

namespace beamcl::ptycho {

// From -reach to reach pixels, with a sum of 1.
Numbers blur_weights(double sigma);
// Light that leaves the frame is lost.
Numbers blurred(Numbers frame, std::size_t columns, double sigma);

}  // namespace beamcl::ptycho
