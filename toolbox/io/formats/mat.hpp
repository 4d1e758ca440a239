// MATLAB's files. libmatio would tie the build to one version of HDF5.
#pragma once

#include <filesystem>

#include "beamcl/array.hpp"

namespace beamcl {

bool is_mat_file(const std::filesystem::path& path);

// Those of these numeric arrays that the file has, of version 5 to 7.3. A structure's field is
// named as in "p/lambda". Their axes are reversed, since MATLAB stores the first fastest.
Arrays read_mat(const std::filesystem::path& path, const std::vector<std::string>& names);

}  // namespace beamcl
