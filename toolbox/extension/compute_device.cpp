// The small, stable face that outside plugins see of a device.
#include "base/text.hpp"
#include "beamcl/extension.hpp"
#include "device/program.hpp"

namespace beamcl {
namespace {

const Buffer& large_enough(const DeviceBuffer& buffer, const Array& array) {
  if (!buffer || buffer->bytes() < array.bytes()) {
    fail<DataError>("an array of {} bytes does not fit a device buffer of {}", array.bytes(),
                    buffer ? buffer->bytes() : 0);
  }
  return *buffer;
}

}  // namespace

void DeviceKernel::operator()(std::size_t items, const std::vector<Argument>& arguments) const {
  if (!kernel_) throw StateError("this kernel was never built");
  kernel_->run(Grid::covering(items, group_size_), arguments);
}

const DeviceInfo& ComputeDevice::info() const {
  return device_->info();
}

DeviceKernel ComputeDevice::build(const std::string& file, const std::string& source,
                                  const std::string& kernel,
                                  const std::map<std::string, Value>& macros) const {
  const Program program(*device_, macros, {{file.c_str(), source.c_str()}});
  DeviceKernel built;
  built.kernel_ = std::make_shared<Kernel>(program.kernel(kernel));
  built.group_size_ =
      device_->group_size(std::min<std::size_t>(256, built.kernel_->max_group_size()));
  return built;
}

DeviceBuffer ComputeDevice::allocate(std::size_t bytes) const {
  return std::make_shared<Buffer>(device_->allocate(bytes));
}

void ComputeDevice::upload(const Array& source, const DeviceBuffer& target) const {
  device_->write_bytes(large_enough(target, source),
                       {static_cast<const std::byte*>(source.data()), source.bytes()});
}

void ComputeDevice::download(const DeviceBuffer& source, Array& target) const {
  device_->read_bytes(large_enough(source, target),
                      {static_cast<std::byte*>(target.data()), target.bytes()});
}

}  // namespace beamcl
