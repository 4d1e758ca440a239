// Other arrangements of a stack's frames, read as they are needed.
#pragma once

#include "base/frames/frame_source.hpp"

namespace beamcl {

SharedFrames select_frames(SharedFrames source, std::vector<std::size_t> numbers);
SharedFrames select_rows(SharedFrames source, std::vector<std::size_t> numbers);
// Frame f is row f of every frame.
SharedFrames swap_frames_and_rows(SharedFrames source);
SharedFrames reverse_rows(SharedFrames source);
SharedFrames reverse_columns(SharedFrames source);
// The means of blocks of so many rows and columns, as float32. What fills no block is left out.
SharedFrames bin_frames(SharedFrames source, const Shape& block);
SharedFrames convert_frames(SharedFrames source, DType dtype);
// Puts `marker` where the mask (uint8, or empty) is not zero, and for values from `limit` on.
SharedFrames mark_pixels(SharedFrames source, Array mask, double limit, double marker);

}  // namespace beamcl
