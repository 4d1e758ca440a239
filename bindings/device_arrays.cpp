#include "bindings/device_arrays.hpp"

#include <dlpack/dlpack.h>

#include <bit>

#include "base/elements.hpp"

namespace beamcl::python {
namespace {

constexpr const char* device_array_capsule = "beamcl.DeviceArray";
// A consumer renames the capsule, and then calls the tensor's deleter itself.
constexpr const char* unused_tensor_capsule = "dltensor";

struct ManagedTensor {
  DeviceArray array;
  std::vector<std::int64_t> shape;
  DLManagedTensor managed{};
};

DLDataType dlpack_type(DType dtype) {
  const DLDataTypeCode code = is_complex(dtype)             ? kDLComplex
                              : dtype >= DType::float32     ? kDLFloat
                              : dtype_name(dtype)[0] == 'u' ? kDLUInt
                                                            : kDLInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * element_bytes(dtype)), 1};
}

}  // namespace

Reference wrap_device_array(const DeviceArray& array) {
  return owned(PyCapsule_New(new DeviceArray(array), device_array_capsule, [](PyObject* capsule) {
    delete static_cast<DeviceArray*>(PyCapsule_GetPointer(capsule, device_array_capsule));
  }));
}

const DeviceArray& unwrap_device_array(PyObject* capsule) {
  const void* const array = PyCapsule_GetPointer(capsule, device_array_capsule);
  if (!array) throw PythonError();
  return *static_cast<const DeviceArray*>(array);
}

Reference export_tensor(const SharedTensor& tensor) {
  const DeviceArray& array = tensor.array;
  auto* const own = new ManagedTensor{array, {array.shape().begin(), array.shape().end()}};
  own->managed = {.dl_tensor = {.data = std::bit_cast<void*>(array.cuda()->address()),
                                .device = {kDLCUDA, array.cuda()->ordinal()},
                                .ndim = static_cast<int>(own->shape.size()),
                                .dtype = dlpack_type(array.dtype()),
                                .shape = own->shape.data()},
                  .manager_ctx = own,
                  .deleter = [](DLManagedTensor* ended) {
                    delete static_cast<ManagedTensor*>(ended->manager_ctx);
                  }};
  return owned(PyCapsule_New(&own->managed, unused_tensor_capsule, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, unused_tensor_capsule)) return;
    auto* const unused =
        static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unused_tensor_capsule));
    unused->deleter(unused);
  }));
}

}  // namespace beamcl::python
