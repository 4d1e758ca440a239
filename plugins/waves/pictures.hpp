#pragma once

#include "waves/plan/plan.hpp"
#include "waves/screen.hpp"

namespace beamcl::waves {

// From the intensity on the plan's last grid.
Picture picture_of(const std::vector<float>& image, const Plan& plan, const Screen& screen);
// From the modes there.
Picture picture_of(const Factors& factors, const Plan& plan, const Screen& screen);

}  // namespace beamcl::waves
