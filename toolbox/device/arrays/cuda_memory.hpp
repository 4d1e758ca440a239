// Memory that CUDA and OpenCL both see. CUDA's driver is loaded at the first use.
#pragma once

#include "device/device.hpp"

namespace beamcl {

// An address in CUDA's unified address space, which includes the host's.
using CudaAddress = std::uint64_t;

class CudaMemory {
 public:
  // Null if the device is not CUDA's, if its drivers cannot share memory, or if
  // $BEAMCL_CUDA_SHARING is "off".
  static std::unique_ptr<CudaMemory> allocate(Device& device, std::size_t bytes);
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;
  ~CudaMemory();

  const Buffer& buffer() const { return buffer_; }
  CudaAddress address() const { return address_; }
  // CUDA's number for the device.
  int ordinal() const { return ordinal_; }

  // Waits for all that CUDA libraries have started on the device, in any stream.
  void wait_for_cuda() const;
  // These two wait before and after.
  void copy_from(CudaAddress source, std::size_t bytes) const;
  void copy_to(CudaAddress target, std::size_t bytes) const;

 private:
  explicit CudaMemory(int ordinal) : ordinal_(ordinal) {}
  bool map(std::size_t bytes);
  bool import_into(const Device& device);
  void copy(CudaAddress target, CudaAddress source, std::size_t bytes) const;

  int ordinal_;
  std::size_t bytes_ = 0;
  std::uint64_t allocation_ = 0;
  CudaAddress address_ = 0;
  Buffer buffer_;
};

// The number of the CUDA device that holds this address; -1 if none does.
int cuda_ordinal_at(CudaAddress address);

}  // namespace beamcl
