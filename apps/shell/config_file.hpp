// --config: options from a TOML file.
#pragma once

#include <CLI/CLI.hpp>

namespace beamcl::cli {

// Gives the file's values to those options of the parsed command that the user has not typed. A
// table with the command's name overrides the keys at the top, and those of others are passed over.
void apply_config_file(const std::string& path, CLI::App& command);

}  // namespace beamcl::cli
