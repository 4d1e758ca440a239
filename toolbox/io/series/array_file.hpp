// Arrays that users name: FILE, or FILE::/path for a dataset in an HDF5 file.
#pragma once

#include "io/hdf5/hdf5_reader.hpp"

namespace beamcl {

struct Location {
  std::filesystem::path file;
  std::string path;
};

Location locate(const std::string& source);
// Throws FileError with the system's reason.
void require_readable_file(const std::filesystem::path& path);

struct ArrayFile {
  Array array;
  // The named file, and any that it links to.
  std::vector<std::filesystem::path> files;
  // Where it came from, if that is an HDF5 file.
  std::optional<Dataset> dataset;
};

// A .npy, HDF5 or image file, told apart by content. Without a path, an HDF5 file gives the first
// of `usual_paths` that it has. With none of those asked for, it gives a detector's frames or what
// NeXus shows by default. Else it gives its only image or stack. BART's .cfl keeps its own order of
// dimensions.
ArrayFile read_array_file(const std::string& source,
                          const std::vector<std::string>& usual_paths = {});

}  // namespace beamcl
