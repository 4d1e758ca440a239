// The freed buffers that a device keeps from one job for the next, where many like jobs follow each
// other.
#pragma once

#include <map>

#include "device/opencl.hpp"

namespace beamcl {

struct Spares {
  // Buffers serve in place of each other if these agree. Those on the host have no flags.
  using Kind = std::pair<cl_mem_flags, std::size_t>;

  // On the device.
  std::uint64_t bytes() const {
    std::uint64_t sum = 0;
    for (const auto& [kind, buffer] : buffers) sum += kind.first == 0 ? 0 : kind.second;
    return sum;
  }

  std::multimap<Kind, Owned<cl_mem>> buffers;
};

}  // namespace beamcl
