// BART's arrays: NAME.hdr lists the dimensions, and NAME.cfl holds complex64 with the first
// fastest. Arrays here are in C order, so their axes are BART's in reverse.
#pragma once

#include <filesystem>
#include <optional>

#include "beamcl/array.hpp"

namespace beamcl {

struct CflFiles {
  std::filesystem::path header;
  std::filesystem::path values;
};

// For NAME.cfl, or for NAME.hdr or NAME beside one.
std::optional<CflFiles> find_cfl(const std::filesystem::path& name);
// Without BART's last dimensions of 1.
Array read_cfl(const CflFiles& files);

std::string cfl_header(const Shape& shape);
std::string cfl_values(const Array& array);

}  // namespace beamcl
