#pragma once

#include "fresnel2d/problem.hpp"

namespace beamcl::fresnel2d {

std::unique_ptr<Algorithm> make_gold(Problem problem);
// The devices share the image's rows.
std::unique_ptr<Algorithm> make_propagation(const Runtime& runtime, Problem problem);

}  // namespace beamcl::fresnel2d
