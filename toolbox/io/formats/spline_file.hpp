#pragma once

#include <filesystem>

#include "beamcl/array.hpp"

namespace beamcl {

// The numbers of a Fit2D spline file, in order, as float64.
Array read_spline_file(const std::filesystem::path& path);

}  // namespace beamcl
