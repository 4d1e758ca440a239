// A series' frames in memory.
#pragma once

#include "image_series.hpp"

namespace beamcl {

// (frames, rows, columns), or (rows, columns) for one. Throws at a bad frame, or if types differ.
Array read_whole_series(const ImageSeries& series);

struct SeriesFrame {
  std::size_t index;
  Array image;
};

// The first that can be read. Throws the first frame's error if there is none.
SeriesFrame first_good_frame(const ImageSeries& series);

}  // namespace beamcl
