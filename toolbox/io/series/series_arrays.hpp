// From a series of files to a plugin's input.
#pragma once

#include "io/series/image_series.hpp"

namespace beamcl {

FrameStack stack_of(const ImageSeries& series);

struct SeriesFrame {
  std::size_t index;
  Array image;
};

// The first that can be read. Throws the first frame's error if there is none.
SeriesFrame first_good_frame(const FrameStack& stack);

}  // namespace beamcl
