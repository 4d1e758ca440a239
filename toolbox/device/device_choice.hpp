#pragma once

#include "device/device.hpp"
#include "ranks/network.hpp"

namespace beamcl {

// A sentence for each driver that is installed but cannot be loaded.
std::vector<std::string> broken_drivers();

// InitOptions::device, or what stands in for it, in lower case.
std::string requested_device(const InitOptions& options);
// Opens that: nothing for "reference". Processes on one machine take different devices of a kind.
Devices open_devices(const InitOptions& options, const ProcessPlace& place = {});

// While it lives, devices open with `adjust` applied to their description. Tests use it to make
// a CPU stand in for a small GPU.
class ScopedDeviceLimits {
 public:
  explicit ScopedDeviceLimits(std::function<void(DeviceInfo&)> adjust);
  ScopedDeviceLimits(const ScopedDeviceLimits&) = delete;
  ScopedDeviceLimits& operator=(const ScopedDeviceLimits&) = delete;
  ~ScopedDeviceLimits();

 private:
  std::function<void(DeviceInfo&)> outer_;
};

}  // namespace beamcl
