#include "hdf5_handle.hpp"

#include <array>

#include "elements.hpp"
#include "text.hpp"

namespace beamcl {

Hdf5Handle::Hdf5Handle(hid_t id, const std::string& failure) : id_(id) {
  if (id < 0) check_hdf5(-1, failure);
}

void silence_hdf5() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string hdf5_reason() {
  std::string reason = "unknown error";
  const auto keep = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &reason);
  return joined(split(reason, "\n"), " ");
}

void check_hdf5(herr_t status, const std::string& failure) {
  if (status < 0) fail<FileError>("{}: {}", failure, hdf5_reason());
}

Hdf5Handle memory_type(DType dtype, const std::string& real, const std::string& imaginary) {
  const std::array natives{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,   H5T_NATIVE_UINT16,
                           H5T_NATIVE_INT16,  H5T_NATIVE_UINT32, H5T_NATIVE_INT32,
                           H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT,
                           H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  const hid_t native = natives.at(static_cast<std::size_t>(dtype));
  const std::string failure = "cannot make an HDF5 type";
  if (!is_complex(dtype)) return {H5Tcopy(native), failure};
  Hdf5Handle pair(H5Tcreate(H5T_COMPOUND, element_bytes(dtype)), failure);
  check_hdf5(H5Tinsert(pair.get(), real.c_str(), 0, native), failure);
  check_hdf5(H5Tinsert(pair.get(), imaginary.c_str(), element_bytes(dtype) / 2, native), failure);
  return pair;
}

}  // namespace beamcl
