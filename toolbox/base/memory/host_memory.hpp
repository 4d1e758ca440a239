#pragma once

#include <cstdint>

namespace beamcl {

// The least of what the system has free, and what a container or a batch job may use. The processes
// of a job on one machine each get a share.
std::uint64_t usable_memory(std::size_t processes_on_machine);

}  // namespace beamcl
