#pragma once

#include "propagate1d/problem.hpp"

namespace beamcl::propagate1d {

// The devices share the targets. With none, the gold code.
std::unique_ptr<Algorithm> make_propagation(const Devices& devices, Problem problem,
                                            const Log& log);

}  // namespace beamcl::propagate1d
