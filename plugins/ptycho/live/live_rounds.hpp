// A scan that is still being measured, whether it comes from a file or from Python.
#pragma once

#include "plugin/definition.hpp"

namespace beamcl::ptycho {

// execute() iterates in rounds, and after each saves the result and takes in the new frames. Once
// the scan has ended, the settings' own iterations follow.
std::unique_ptr<Computation> make_live_reconstruction(const Runtime& runtime,
                                                      const Settings& settings);

}  // namespace beamcl::ptycho
