#pragma once

#include <functional>
#include <string>
#include <vector>

namespace beamcl::cli {

enum ExitStatus { done = 0, failed = 1, wrong_usage = 2, interrupted = 130 };

// The whole program; or, given `plugin`, that plugin's command alone.
int run(std::vector<std::string> arguments, const std::string& plugin = "");

// Runs any program with interrupts watched, and turns its errors into a message and a status.
int guarded(const std::function<int()>& program);

}  // namespace beamcl::cli
