// Device arrays as Python's capsules.
#pragma once

#include "bindings/reference.hpp"
#include "device/arrays/device_array.hpp"

namespace beamcl::python {

Reference wrap_device_array(const DeviceArray& array);
const DeviceArray& unwrap_device_array(PyObject* capsule);

// An array that CUDA sees, on its way to a DLPack capsule.
struct SharedTensor {
  DeviceArray array;
};
Reference export_tensor(const SharedTensor& tensor);

}  // namespace beamcl::python
