#pragma once

#include "plugin/definition.hpp"

namespace beamcl::radon {

std::vector<Field> option_fields();
std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& cache);

}  // namespace beamcl::radon
