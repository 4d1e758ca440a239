#pragma once

#include "plugin/definition.hpp"

namespace beamcl::ptycho {

// Whether a scan with these settings can be shown patch by patch.
bool can_take_patches(const Settings& settings);

// Goes on from a result for all frames so far, until the scan has ended. Each round solves only the
// newest frames and their neighbours, so it takes no longer as the scan grows. Gives a result only
// if the run was stopped.
std::optional<Result> run_patch_rounds(const Runtime& runtime, const Settings& settings,
                                       GrowingInputs& scan, const Execution& execution,
                                       const Result& first);

}  // namespace beamcl::ptycho
