// The settings and the check that plugins for sums of waves share.
#pragma once

#include "ops/optics/wave_sums.hpp"
#include "plugin/definition.hpp"

namespace beamcl {

Field sum_method_field();
Field wave_tolerance_field();
// By the largest error in one output over its peak, against the figure "tolerance".
Verification wave_verification(const std::string& output);

}  // namespace beamcl
