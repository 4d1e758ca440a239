#pragma once

#include "problem.hpp"

namespace beamcl::fresnel2d {

std::unique_ptr<Algorithm> make_gold(Problem problem);
// The devices share the image's rows.
std::unique_ptr<Algorithm> make_propagation(const Devices& devices, Problem problem,
                                            const Log& log);

}  // namespace beamcl::fresnel2d
