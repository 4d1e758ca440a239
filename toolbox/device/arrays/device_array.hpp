// Arrays that stay on a device from one plugin to the next.
#pragma once

#include <mutex>
#include <optional>

#include "device/arrays/cuda_memory.hpp"

namespace beamcl {

class ArrayStore;

// Contiguous, in C order. Copies share their memory, which may outlive every plugin.
class DeviceArray {
 public:
  // A CPU's, or the gold code's: its memory is the host's.
  explicit DeviceArray(const Array& on_host);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::size_t bytes() const;
  // Null for a GPU's.
  const Array* on_host() const { return on_host_ ? &*on_host_ : nullptr; }
  // Null unless CUDA sees it too.
  const CudaMemory* cuda() const;

  bool is_on(const Device& device) const;
  // For a device that it is on. What CUDA was doing to it is finished first.
  Buffer buffer_for(Device& device) const;
  // Waits until what the device writes to that buffer is in the array.
  void finish_writing(Device& device, const Buffer& buffer) const;

  Array download() const;
  // They must have its type and shape.
  void upload(const Array& values) const;

 private:
  friend class ArrayStore;
  struct Block;
  DeviceArray(DType dtype, Shape shape, std::shared_ptr<ArrayStore> store,
              std::shared_ptr<Block> block);

  DType dtype_;
  Shape shape_;
  std::optional<Array> on_host_;
  std::shared_ptr<ArrayStore> store_;
  std::shared_ptr<Block> block_;
};

// Where one OpenCL context's arrays come from. It keeps some freed memory, since shared memory is
// slow to make. Any thread may use it.
class ArrayStore : public std::enable_shared_from_this<ArrayStore> {
 public:
  static std::shared_ptr<ArrayStore> of(const Device& device);
  ~ArrayStore();

  // Its values are not set.
  DeviceArray allocate(DType dtype, const Shape& shape);
  // The array at this address if it is one of the store's, else a copy made on the device. Empty
  // if this device shares no memory with the one that holds the address.
  std::optional<DeviceArray> from_cuda(CudaAddress address, DType dtype, const Shape& shape);

 private:
  friend class DeviceArray;
  using Block = DeviceArray::Block;
  explicit ArrayStore(const Device& device);
  std::unique_ptr<Block> spare_or_new(std::size_t bytes);
  std::unique_ptr<Block> new_block(std::size_t bytes);
  void take_back(std::unique_ptr<Block> block);

  std::mutex mutex_;
  std::unique_ptr<Device> device_;
  bool shares_with_cuda_ = true;
  // The oldest first.
  std::vector<std::unique_ptr<Block>> spares_;
  std::map<CudaAddress, std::weak_ptr<Block>> in_use_;
};

}  // namespace beamcl
