#pragma once

#include "plugin/definition.hpp"

namespace beamcl::tomo {

// A Data Exchange file of spheres within a larger one, with the faults that its options ask for.
// The ground truth is in /truth.
Simulator simulator();

}  // namespace beamcl::tomo
