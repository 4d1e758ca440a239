// pyFAI's geometry files: .poni of versions 1 to 3, and JSON.
#pragma once

#include <filesystem>

#include "beamcl/settings.hpp"

namespace beamcl {

struct Poni {
  // distance, poni1, poni2 and rot1 to rot3; and those of wavelength, detector, detector_shape,
  // pixel1, pixel2, orientation, parallax, sensor and sensor_thickness that the file gives.
  Settings settings;
  // The files that it names, as written, by pyFAI's keys: splinefile, x_offset_file, y_offset_file,
  // and filename for a detector in a NeXus file.
  std::map<std::string, std::string> files;
  // Keys that may change pyFAI's result, and mean nothing here.
  std::vector<std::string> unused;
};

// Of repeated keys, the last counts.
Poni read_poni(const std::filesystem::path& path);
// A whole file, which pyFAI loads.
std::string encode_poni(const Poni& poni, const std::vector<std::string>& comments);

// The file that a .poni names: as written, else beside the .poni. Throws FileError if neither.
std::filesystem::path find_named_file(const std::filesystem::path& poni,
                                      const std::string& written);

}  // namespace beamcl
