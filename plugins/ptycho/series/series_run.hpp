#pragma once

#include "plugin/definition.hpp"

namespace beamcl::ptycho {

// For data that have a Series. The devices of all processes share out its scans.
std::unique_ptr<Computation> make_series_run(const Runtime& runtime);

}  // namespace beamcl::ptycho
