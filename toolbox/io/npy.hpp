#pragma once

#include <filesystem>

#include "beamcl/array.hpp"

namespace beamcl {

bool is_npy(const std::filesystem::path& path);
// Either byte order, C or Fortran order. Booleans read as uint8.
Array read_npy(const std::filesystem::path& path);

}  // namespace beamcl
