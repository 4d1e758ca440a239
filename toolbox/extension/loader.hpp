#pragma once

#include "base/text.hpp"

namespace beamcl {

// Loads the libraries, and the folders of libraries, in $BEAMCL_PLUGIN_PATH. One that fails is a
// warning, so that the other plugins still work.
void load_plugins_from_environment(const Log& log);

}  // namespace beamcl
