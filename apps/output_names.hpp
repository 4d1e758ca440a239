#pragma once

#include "run_plugin.hpp"

namespace beamcl::cli {

// Names the outputs if the user did not. Refuses a format that the plugin cannot write, and warns
// of names that would mislead a later reader.
void settle_output_names(const Definition& definition, Request& request);

}  // namespace beamcl::cli
