// Catching a driver that compiles a kernel wrongly, before it meets the user's data.
#pragma once

#include "plugin/definition.hpp"

namespace beamcl {

struct Comparison {
  // Infinite if the device's numbers led to an error.
  double difference;
  double limit;

  bool is_right() const { return difference <= limit; }
};

// Runs the job on a twin of the device, and in gold unless its answer is known.
Comparison compare_with_gold(const Definition& definition, KnownJob& job, const Device& device);

// After a plugin has been configured. Each device whose driver has not met these programs runs
// known jobs like this one. A device that gets one wrong takes a simpler form of the kernels, and
// the result is false: the plugin must be configured again. Throws DeviceError if no form is left.
bool drivers_are_right(const Definition& definition, const Runtime& runtime,
                       const Settings& settings, const Data& inputs);

}  // namespace beamcl
