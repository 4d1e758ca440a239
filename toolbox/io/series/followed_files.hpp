// The frames of a file or a folder that is still being written, numbered as they appear.
#pragma once

#include <filesystem>
#include <functional>

#include "base/frames/arriving_frames.hpp"
#include "base/text.hpp"

namespace beamcl {

// Gives what to use in place of these new frames of a file. An Error makes the file a bad one.
using FrameFilter = std::function<SharedFrames(const std::string& file, SharedFrames frames)>;

// It has ended when an HDF5 file's writer closes it, or when nothing has come for `timeout`
// seconds. A folder leaves out the files in `other_uses`.
std::unique_ptr<ArrivingFrames> follow_files(const std::string& input, double timeout,
                                             std::vector<std::filesystem::path> other_uses,
                                             FrameFilter filter, Log log);

}  // namespace beamcl
