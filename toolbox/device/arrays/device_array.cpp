#include "device/arrays/device_array.hpp"

#include <cstring>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "device/transfer/pinned_memory.hpp"

namespace beamcl {
namespace {

constexpr std::size_t most_spare_blocks = 16;
// Of the device's memory.
constexpr std::size_t spare_share = 16;

}  // namespace

struct DeviceArray::Block {
  const Buffer& buffer() const { return cuda ? cuda->buffer() : plain; }

  std::size_t bytes;
  std::unique_ptr<CudaMemory> cuda;
  Buffer plain;
};

DeviceArray::DeviceArray(const Array& on_host)
    : dtype_(on_host.dtype()), shape_(on_host.shape()), on_host_(on_host) {}

DeviceArray::DeviceArray(DType dtype, Shape shape, std::shared_ptr<ArrayStore> store,
                         std::shared_ptr<Block> block)
    : dtype_(dtype), shape_(std::move(shape)), store_(std::move(store)), block_(std::move(block)) {}

std::size_t DeviceArray::bytes() const {
  return element_count(shape_) * element_bytes(dtype_);
}

const CudaMemory* DeviceArray::cuda() const {
  return block_ ? block_->cuda.get() : nullptr;
}

bool DeviceArray::is_on(const Device& device) const {
  if (on_host_) return device.is_cpu();
  return bcl_context_handle(store_->device_->context()) == bcl_context_handle(device.context());
}

Buffer DeviceArray::buffer_for(Device& device) const {
  if (on_host_)
    return device.allocate(bytes(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                           Array(*on_host_).data());
  if (cuda()) cuda()->wait_for_cuda();
  check(clRetainMemObject(block_->buffer().handle()), "use an array on the device");
  return {Owned<cl_mem>(block_->buffer().handle()), bytes()};
}

void DeviceArray::finish_writing(Device& device, const Buffer& buffer) const {
  if (on_host_) const Mapping brings_to_host(device.queue(), buffer, bytes());
  device.finish();
}

Array DeviceArray::download() const {
  if (on_host_) return on_host_->converted(dtype_);
  require_unforked();
  const std::lock_guard lock(store_->mutex_);
  return store_->device_->read(buffer_for(*store_->device_), dtype_, shape_);
}

void DeviceArray::upload(const Array& values) const {
  if (values.dtype() != dtype_ || values.shape() != shape_)
    fail<DataError>("cannot put {} {} into an array of {} {}", dtype_name(values.dtype()),
                    shape_text(values.shape()), dtype_name(dtype_), shape_text(shape_));
  if (on_host_) {
    std::memmove(Array(*on_host_).data(), values.data(), bytes());
    return;
  }
  require_unforked();
  const std::lock_guard lock(store_->mutex_);
  store_->device_->write(buffer_for(*store_->device_), values);
  store_->device_->finish();
}

ArrayStore::ArrayStore(const Device& device) : device_(device.twin()) {}

ArrayStore::~ArrayStore() = default;

std::shared_ptr<ArrayStore> ArrayStore::of(const Device& device) {
  static std::mutex mutex;
  static std::map<cl_context, std::weak_ptr<ArrayStore>> live;
  const std::lock_guard lock(mutex);
  std::erase_if(live, [](const auto& each) { return each.second.expired(); });
  std::weak_ptr<ArrayStore>& known = live[bcl_context_handle(device.context())];
  auto store = known.lock();
  // In a forked child, releasing the parent's OpenCL objects would hang.
  if (!store)
    known = store = {new ArrayStore(device), [](ArrayStore* ended) {
                       if (!forked_since_opencl_started()) delete ended;
                     }};
  return store;
}

DeviceArray ArrayStore::allocate(DType dtype, const Shape& shape) {
  if (device_->is_cpu()) return DeviceArray(Array(dtype, shape));
  const std::lock_guard lock(mutex_);
  const std::size_t bytes = std::max<std::size_t>(element_count(shape) * element_bytes(dtype), 8);
  const std::shared_ptr<Block> block(spare_or_new(bytes).release(),
                                     [store = shared_from_this()](Block* freed) mutable {
                                       if (!forked_since_opencl_started())
                                         store->take_back(std::unique_ptr<Block>(freed));
                                       // The deleter itself lives on while `in_use_` knows of the
                                       // block.
                                       store.reset();
                                     });
  if (block->cuda) in_use_[block->cuda->address()] = block;
  return {dtype, shape, shared_from_this(), block};
}

std::unique_ptr<DeviceArray::Block> ArrayStore::spare_or_new(std::size_t bytes) {
  if (const auto spare = std::ranges::find(spares_, bytes, &Block::bytes); spare != spares_.end()) {
    std::unique_ptr<Block> block = std::move(*spare);
    spares_.erase(spare);
    return block;
  }
  try {
    return new_block(bytes);
  } catch (const DeviceMemoryError&) {
    spares_.clear();
    return new_block(bytes);
  }
}

std::unique_ptr<DeviceArray::Block> ArrayStore::new_block(std::size_t bytes) {
  auto block = std::make_unique<Block>(Block{bytes});
  if (shares_with_cuda_ && bytes <= device_->info().max_allocation) {
    block->cuda = CudaMemory::allocate(*device_, bytes);
    shares_with_cuda_ = block->cuda != nullptr;
  }
  if (!block->cuda) block->plain = device_->allocate(bytes);
  return block;
}

void ArrayStore::take_back(std::unique_ptr<Block> block) {
  const std::lock_guard lock(mutex_);
  if (block->cuda) in_use_.erase(block->cuda->address());
  spares_.push_back(std::move(block));
  const auto is_too_much = [&] {
    std::size_t bytes = 0;
    for (const auto& spare : spares_) bytes += spare->bytes;
    return spares_.size() > most_spare_blocks || bytes > device_->info().memory / spare_share;
  };
  while (is_too_much()) spares_.erase(spares_.begin());
}

std::optional<DeviceArray> ArrayStore::from_cuda(CudaAddress address, DType dtype,
                                                 const Shape& shape) {
  std::shared_ptr<Block> own;
  {
    const std::lock_guard lock(mutex_);
    if (device_->is_cpu() || !shares_with_cuda_) return std::nullopt;
    if (in_use_.contains(address)) own = in_use_.at(address).lock();
  }
  if (own) return DeviceArray(dtype, shape, shared_from_this(), own);
  DeviceArray copy = allocate(dtype, shape);
  if (!copy.cuda() || copy.cuda()->ordinal() != cuda_ordinal_at(address)) return std::nullopt;
  copy.cuda()->copy_from(address, copy.bytes());
  return copy;
}

}  // namespace beamcl
