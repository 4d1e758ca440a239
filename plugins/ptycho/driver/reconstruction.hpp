#pragma once

#include "plugin/definition.hpp"

namespace beamcl::ptycho {

// One run of a solver or, where the settings ask for an orientation or a resolution, several.
std::unique_ptr<Computation> make_reconstruction(const Runtime& runtime, const Settings& settings,
                                                 const Arrays& inputs, const Log& log,
                                                 bool wants_verdict = true);

}  // namespace beamcl::ptycho
