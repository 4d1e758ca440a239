// The whole job: flats, the axis, the volume, and what comes with it.
#pragma once

#include "plugin/definition.hpp"

namespace beamcl::tomo {

std::unique_ptr<Computation> make_tomography(const Runtime& runtime, const Settings& settings,
                                             const Data& inputs, PluginCache& cache);

}  // namespace beamcl::tomo
