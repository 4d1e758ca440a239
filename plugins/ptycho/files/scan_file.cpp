#include "ptycho/files/scan_file.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "io/series/image_series.hpp"

namespace beamcl::ptycho {

// The sample moves, so the window moves the other way.
RowColumn ScanFile::window_at(const Vector& translation) const {
  RowColumn position{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Vector& own = axes[axis];
    for (std::size_t k = 0; k < 3; ++k) {
      // An unused z is often NaN.
      if (own[k] != 0)
        position[axis] -= translation[k] * own[k] / std::hypot(own[0], own[1], own[2]);
    }
  }
  return position;
}

ScanFile read_detector_files(const std::vector<std::string>& inputs, const Log& log) {
  const ImageSeries series = open_images(inputs, log);
  if (series.runs.size() > 1)
    fail<DataError>("{}: holds another type of pixel than the first frames",
                    series.runs[1]->name(0));
  return {.images = series.runs[0], .files = series.files};
}

}  // namespace beamcl::ptycho
