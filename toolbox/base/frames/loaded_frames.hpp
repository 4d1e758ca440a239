#pragma once

#include "base/frames/frame_source.hpp"

namespace beamcl {

// The same stack, with these frames in memory. Loading them decodes each stored block at most once.
SharedFrames with_frames_loaded(SharedFrames source, const std::vector<std::size_t>& numbers);

}  // namespace beamcl
