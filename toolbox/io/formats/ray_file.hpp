// Rays from Shadow3 and shadow4.
#pragma once

#include <filesystem>
#include <vector>

#include "beamcl/array.hpp"

namespace beamcl {

inline constexpr std::size_t ray_columns = 18;

struct RayFiles {
  // float64, (rays, 18), file after file. Columns that a file lacks are zero.
  Array rays;
  std::vector<std::size_t> counts;
  // shadow4's lengths are metres. A SHADOW file does not say.
  bool in_metres = false;
  std::vector<std::filesystem::path> files;
};

// A binary SHADOW file of such rays.
std::string encode_shadow_rays(const Array& rays);

// Each source is a SHADOW file, a shadow4 HDF5 file, or FILE::/group for one beam in such a file.
RayFiles read_ray_files(const std::vector<std::string>& sources);

}  // namespace beamcl
