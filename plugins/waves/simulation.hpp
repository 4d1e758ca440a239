#pragma once

#include "plugin/definition.hpp"
#include "waves/grid/window.hpp"

namespace beamcl::waves {

const std::vector<Field>& option_fields();
std::unique_ptr<Algorithm> make_simulation(const Runtime& runtime, const Settings& settings,
                                           const Arrays& inputs, PluginCache& cache);
// Of the grid at the mean energy.
Counts usual_points(const Settings& settings, const Arrays& inputs);

}  // namespace beamcl::waves
