// Frames from several places of the detector, into one curve or cake.
#pragma once

#include "plugin/definition.hpp"

namespace beamcl::azint {

// For inputs that have "poses".
std::unique_ptr<Computation> make_merged_integration(const Runtime& runtime,
                                                     const Settings& settings, const Data& inputs,
                                                     PluginCache& cache);

}  // namespace beamcl::azint
