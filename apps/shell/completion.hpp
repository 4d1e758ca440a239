// Scripts with which a shell completes commands, options and their choices.
#pragma once

#include <CLI/CLI.hpp>

namespace beamcl::cli {

// For "bash" or "zsh". It serves beamcl and ptycho.
std::string completion_script(const CLI::App& program, const std::string& shell);

}  // namespace beamcl::cli
