// Messages and progress, on standard error.
#pragma once

#include "beamcl/plugin.hpp"

namespace beamcl::cli {

// One line, from any thread. It replaces a progress bar.
void say(const std::string& line);
// Likewise, unless the user asked for quiet.
void inform(const std::string& line);
void keep_to_warnings();
void log_to_terminal(LogLevel level, const std::string& message);
// Draws a bar if standard error is a terminal.
void show_progress(const Progress& progress);
void fall_silent();
void speak_again();

}  // namespace beamcl::cli
