// What the HDF5 reader and writer share.
#pragma once

#include <hdf5.h>

#include <memory>
#include <string>

#include "beamcl/array.hpp"

namespace beamcl {

// Any HDF5 identifier. Copies share it.
class Hdf5Handle {
 public:
  // Throws FileError, `failure` and the library's reason, if the call that gave `id` failed.
  Hdf5Handle(hid_t id, const std::string& failure);
  Hdf5Handle(const Hdf5Handle& other) : id_(other.id_) { H5Iinc_ref(id_); }
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle() { H5Idec_ref(id_); }

  hid_t get() const { return id_; }

 private:
  hid_t id_;
};

// Keeps the library from printing on this thread.
void silence_hdf5();
// The innermost cause of the latest failure.
std::string hdf5_reason();
void check_hdf5(herr_t status, const std::string& failure);

// Complex numbers are compounds of two members, which h5py calls r and i.
Hdf5Handle memory_type(DType dtype, const std::string& real = "r",
                       const std::string& imaginary = "i");

}  // namespace beamcl
