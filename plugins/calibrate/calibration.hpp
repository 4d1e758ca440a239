#pragma once

#include "plugin/definition.hpp"

namespace beamcl::calibrate {

std::unique_ptr<Algorithm> configure(const Runtime& runtime, const Settings& settings,
                                     const Arrays& inputs, PluginCache& cache);

}  // namespace beamcl::calibrate
