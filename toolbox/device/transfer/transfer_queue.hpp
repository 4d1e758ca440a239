#pragma once

#include "device/device.hpp"

namespace beamcl {

// Transfers that do not wait, in order. The host's memory should be pinned.
class TransferQueue {
 public:
  // Transfers run beside the device's kernels on a queue of their own, or in turn with them.
  enum class Order { beside_kernels, with_kernels };

  explicit TransferQueue(Device& device, Order order = Order::beside_kernels)
      : device_(&device), own_(order == Order::beside_kernels ? device.make_queue() : nullptr) {}

  bool is_beside_kernels() const { return own_ != nullptr; }
  cl_command_queue handle() const { return own_ ? own_.get() : device_->queue(); }
  // These start once `after`, which may be null, is done. `offset` is into the buffer.
  Event upload(const void* source, const Buffer& target, std::size_t bytes, const Event& after,
               std::size_t offset = 0);
  Event download(const Buffer& source, void* target, std::size_t bytes, const Event& after,
                 std::size_t offset = 0);

 private:
  Event started(const char* name, cl_int code, cl_event event);

  Device* device_;
  Owned<cl_command_queue> own_;
};

// On the host. A null event is done.
void wait_for(const Event& event);

}  // namespace beamcl
