// What --help shows first of each command.
#pragma once

#include <CLI/CLI.hpp>

#include "jobs/file_interface.hpp"

namespace beamcl::cli {

// Moves the options that most runs need into the first group, and adds an example from the manual.
void put_usual_case_first(CLI::App& command, const FileInterface& files);

}  // namespace beamcl::cli
