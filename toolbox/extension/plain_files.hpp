#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl {

// The files of a plugin that knows only arrays. The first input is the command's argument, each
// other is an option, and each output becomes /entry/NAME/data.
FileInterface plain_files(const PluginDescription& plugin);

}  // namespace beamcl
