// The frames of a file or a folder that is still being written, numbered as they appear.
#pragma once

#include <filesystem>

#include "base/frames/arriving_frames.hpp"
#include "base/text.hpp"

namespace beamcl {

// It has ended when an HDF5 file's writer closes it, or when nothing has come for `timeout`
// seconds. A folder leaves out the files in `other_uses`.
std::unique_ptr<ArrivingFrames> follow_files(const std::string& input, double timeout,
                                             std::vector<std::filesystem::path> other_uses,
                                             Log log);

}  // namespace beamcl
