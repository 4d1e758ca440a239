#pragma once

#include "plugin/definition.hpp"

namespace beamcl::trace {

const std::vector<Field>& option_fields();
std::unique_ptr<Algorithm> make_tracing(const Runtime& runtime, const Settings& settings,
                                        const Arrays& inputs, PluginCache& cache);

}  // namespace beamcl::trace
