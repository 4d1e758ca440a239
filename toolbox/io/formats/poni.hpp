// pyFAI's geometry files, versions 1 to 3.
#pragma once

#include <filesystem>

#include "beamcl/settings.hpp"

namespace beamcl {

struct Poni {
  // distance, poni1, poni2 and rot1 to rot3; and those of wavelength, detector, detector_shape,
  // pixel1, pixel2 and orientation that the file gives.
  Settings settings;
  // As written; empty for none.
  std::string spline_file;
};

// Of repeated keys, the last counts. Throws DataError for a parallax correction.
Poni read_poni(const std::filesystem::path& path);

// The file that a .poni names: as written, else beside the .poni. Throws FileError if neither.
std::filesystem::path find_spline_file(const std::filesystem::path& poni,
                                       const std::string& written);

}  // namespace beamcl
