#pragma once

#include "device.hpp"

namespace beamcl {

// Transfers beside a device's kernels, in order. The host's memory should be pinned.
class TransferQueue {
 public:
  explicit TransferQueue(Device& device) : device_(&device), queue_(device.make_queue()) {}

  cl_command_queue handle() const { return queue_.get(); }
  // These start once `after`, which may be null, is done. They do not wait.
  Event upload(const void* source, const Buffer& target, std::size_t bytes, const Event& after);
  Event download(const Buffer& source, void* target, std::size_t bytes, const Event& after);

 private:
  Event started(const char* name, cl_int code, cl_event event);

  Device* device_;
  Owned<cl_command_queue> queue_;
};

// On the host. A null event is done.
void wait_for(const Event& event);

}  // namespace beamcl
