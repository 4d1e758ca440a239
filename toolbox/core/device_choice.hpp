#pragma once

#include "device.hpp"

namespace beamcl {

// Opens what InitOptions::device names: nothing for "reference".
Devices open_devices(const InitOptions& options);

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
