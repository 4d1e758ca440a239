// Dividing this process's frames among its devices. Every process must make these calls.
#pragma once

#include "device/device.hpp"
#include "ptycho/data/regions.hpp"

namespace beamcl::ptycho {

struct DeviceTrial {
  double frames_per_second;
  // How many frames would stay on the device.
  std::size_t capacity;
};
using TryDevice = std::function<DeviceTrial(Device&)>;

// Like devices get equal shares without a trial, which keeps their result repeatable. Others share
// by speed; but frames stay on a slower device rather than stream through a faster one, if all fit.
std::vector<std::size_t> share_sizes(const Problem& problem, const Devices& devices,
                                     const TryDevice& try_device);

std::vector<Box> boxes_of_all_ranks(const Problem& problem, const std::vector<FrameList>& shares);

struct ShareReport {
  std::string kernel_form;
  std::size_t frames;
  std::size_t streamed_frames;
  std::uint64_t device_bytes;
};
// The figures about the whole job's devices.
Settings describe_shares(const Problem& problem, const std::vector<ShareReport>& reports);

}  // namespace beamcl::ptycho
