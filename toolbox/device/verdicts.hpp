// Remembering whether a driver gave a known answer.
#pragma once

#include <functional>
#include <optional>

#include "device/device.hpp"

namespace beamcl {

// False if BEAMCL_DRIVER_CHECK is "off".
bool checks_drivers();

// Whether the device's driver is right about `subject`. `check` runs only if neither this process
// nor the cache knows. If it gives nothing, the driver counts as right, and is asked again later.
bool is_right_about(const Device& device, const std::string& subject,
                    const std::function<std::optional<bool>()>& check);

// "the driver NVIDIA CUDA 580.82 of device 1.0 (NVIDIA H200)"
std::string driver_text(const DeviceInfo& device);
// Throws DeviceError.
[[noreturn]] void refuse_driver(const DeviceInfo& device, const std::string& task);

}  // namespace beamcl
