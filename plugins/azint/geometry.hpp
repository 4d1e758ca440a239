// The geometry that azint's options describe.
#pragma once

#include "azint/options.hpp"
#include "base/text.hpp"
#include "physics/detector/geometry.hpp"

namespace beamcl::azint {

// Throws if something is missing, or does not fit frames of `shape`.
Geometry geometry_of(const Options& options, const Arrays& inputs, const Shape& shape,
                     const Log& log);

}  // namespace beamcl::azint
