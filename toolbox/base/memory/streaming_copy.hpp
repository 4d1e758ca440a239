#pragma once

#include <cstddef>

namespace beamcl {

// A memcpy that leaves nothing in the cores' caches, where a GPU would read it at half the rate.
void streaming_copy(void* target, const void* source, std::size_t bytes);

}  // namespace beamcl
