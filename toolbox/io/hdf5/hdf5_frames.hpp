// The frames in HDF5 files.
#pragma once

#include <map>
#include <set>

#include "io/hdf5/hdf5_reader.hpp"
#include "io/series/image_stack.hpp"

namespace beamcl {

using FileSet = std::set<std::filesystem::path>;

// Those at `path`, a dataset or a group, or without one those where detectors and NeXus put them.
// Throws DataError if the file does not say which. Adds the files behind them to `linked`.
ImageStacks open_hdf5_frames(const Hdf5File& file, const std::string& path, FileSet& linked);

// Whether they lie as Dectris or Lima put them, perhaps in several datasets. `group` may be empty.
bool has_detector_frames(const Hdf5File& file, const std::string& group);
// What NeXus shows by default, in the group or else in the whole file.
std::optional<Dataset> find_signal(const Hdf5File& file, const std::string& group,
                                   std::size_t least_axes = 1);
// Those of a stack for which the library would give fill values, each with the cause.
std::map<std::size_t, std::string> unwritten_frames(const Dataset& stack);
// Throws FileError if it is a real stack that has any.
void require_written(const Dataset& stack);

// One dataset's frames. Leading axes count as one.
struct DatasetFrames : ImageStack {
  // Throws where the library would give fill values.
  std::function<void(std::size_t)> require_written;
};

// The caller of these holds the HDF5 lock; the functions that they give take it as they need it.
DatasetFrames stored_frames(const Dataset& dataset, FileSet& linked);
// This follows the mappings of a virtual dataset too.
DatasetFrames dataset_frames(const Dataset& dataset, FileSet& linked, int depth = 0);

}  // namespace beamcl
