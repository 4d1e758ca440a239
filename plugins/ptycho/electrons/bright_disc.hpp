// The image of the probe-forming aperture on the detector.
#pragma once

#include "ptycho/model/state.hpp"

namespace beamcl::ptycho {

// In the detector's pixels.
struct BrightDisc {
  RowColumn centre;
  double radius;
  // The counts of a typical pixel inside it.
  double level;
};

// From the steepest fall along rays from its middle. Pixels without counts may be gaps. Nothing if
// the frame shows no round disc.
std::optional<BrightDisc> find_bright_disc(const Numbers& mean_frame, std::size_t columns);
// NaN outside the frame.
double interpolated(const Numbers& frame, std::size_t columns, const RowColumn& place);
// Hot and NaN pixels take their neighbours' value, and negative ones become 0.
Numbers without_hot_pixels(const Numbers& frame, std::size_t columns);

}  // namespace beamcl::ptycho
