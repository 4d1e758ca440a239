#pragma once

#include "nufft/problem.hpp"
#include "plugin/definition.hpp"

namespace beamcl::nufft {

// The devices share the vectors. With none, the direct sums.
std::unique_ptr<Computation> make_transform(const Devices& devices, Problem problem);

}  // namespace beamcl::nufft
