// `beamcl devices --check`.
#pragma once

#include <string>
#include <vector>

#include "beamcl/devices.hpp"

namespace beamcl::cli {

struct CheckOutcome {
  std::string job;
  bool is_right = false;
  // From the known answer. NaN if the job failed with an error.
  double difference = 0;
  double limit = 0;
  double seconds = 0;
  std::string error;
};

struct DeviceCheck {
  DeviceInfo device;
  std::string kernels;
  std::vector<CheckOutcome> outcomes;

  bool is_right() const;
};

// Runs the known jobs of every plugin in `only`, or of all, and the FFT libraries. No remembered
// verdict stands in for a job, and no other form of the kernels is tried.
DeviceCheck check_device(const DeviceInfo& device, const std::vector<std::string>& only);

}  // namespace beamcl::cli
