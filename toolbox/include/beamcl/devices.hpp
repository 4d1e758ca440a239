#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace beamcl {

struct DeviceInfo {
  std::string id;  // "PLATFORM.DEVICE"
  std::string name;
  std::string type;  // "gpu", "cpu", "acc" or "other"
  std::string vendor;
  std::string platform;
  std::string driver;
  bool fp64 = false;
  std::size_t compute_units = 0;
  std::size_t max_group_size = 0;
  std::uint64_t memory = 0;
  std::uint64_t max_allocation = 0;
  std::uint64_t local_memory = 0;
};

// Throws DeviceError, saying what to install, if there is no driver.
std::vector<DeviceInfo> list_devices();

}  // namespace beamcl
