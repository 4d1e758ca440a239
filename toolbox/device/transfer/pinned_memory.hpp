#pragma once

#include "device/device.hpp"

namespace beamcl {

// The start of a buffer, open to the host. Its end waits for everything on the queue.
class Mapping {
 public:
  Mapping(cl_command_queue queue, const Buffer& buffer, std::size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  void* data() const { return data_; }

 private:
  cl_command_queue queue_;
  cl_mem buffer_;
  void* data_;
};

// Host memory that transfers on `queue` reach at the bus's full rate, without a wait.
class PinnedMemory {
 public:
  PinnedMemory(Device& device, cl_command_queue queue, std::size_t bytes)
      : PinnedMemory(queue, device.allocate(bytes, CL_MEM_ALLOC_HOST_PTR)) {}
  PinnedMemory(cl_command_queue queue, Buffer on_host)
      : buffer_(std::move(on_host)), mapping_(queue, buffer_, buffer_.bytes()) {}

  void* data() const { return mapping_.data(); }
  std::size_t bytes() const { return buffer_.bytes(); }

 private:
  Buffer buffer_;
  Mapping mapping_;
};

}  // namespace beamcl
