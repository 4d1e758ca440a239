#pragma once

#include "beamcl/array.hpp"
#include "input_file.hpp"

namespace beamcl {

// Either byte order, C or Fortran order. Booleans read as uint8.
Array read_npy(const InputFile& file);
// A whole file.
std::string encode_npy(const Array& array);
// What comes before the values: 128 bytes for up to three axes.
std::string npy_header(DType dtype, const Shape& shape);

}  // namespace beamcl
