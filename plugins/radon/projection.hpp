#pragma once

#include "definition.hpp"

namespace beamcl::radon {

std::vector<Field> option_fields();
std::unique_ptr<Algorithm> configure(const Devices& devices, const Settings& settings,
                                     const Arrays& inputs, const Log& log, Kept& kept);

}  // namespace beamcl::radon
