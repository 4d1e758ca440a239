#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl {

// Throws UsageError for an unknown format, and warns of endings that would mislead.
void check_output_names(const FileInterface& files, const FileRunRequest& request);

}  // namespace beamcl
