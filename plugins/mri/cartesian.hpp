// K-space on a grid, as samples along a trajectory. Points that are zero in every coil were not
// measured.
#pragma once

#include "plugin/definition.hpp"

namespace beamcl::mri {

bool is_cartesian(const Settings& settings);
// Replaces the grid by its samples, and adds their trajectory and the image's shape.
void take_measured_samples(Settings& settings, Arrays& inputs);
std::unique_ptr<Algorithm> make_cartesian_reconstruction(const Runtime& runtime,
                                                         const Settings& settings,
                                                         const Arrays& inputs);

}  // namespace beamcl::mri
