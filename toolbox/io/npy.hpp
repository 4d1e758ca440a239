#pragma once

#include "beamcl/array.hpp"
#include "input_file.hpp"

namespace beamcl {

// Either byte order, C or Fortran order. Booleans read as uint8.
Array read_npy(const InputFile& file);

}  // namespace beamcl
