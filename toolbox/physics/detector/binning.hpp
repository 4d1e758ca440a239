// Named detectors whose frames may be binned, so that a frame's shape tells its pixels' size.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "beamcl/array.hpp"

namespace beamcl {

struct BinnedSensor {
  // Height and width in metres. Nothing if no binning gives frames of this shape.
  std::optional<std::array<double, 2>> pixel_of(const Shape& frame) const;
  // How many of the sensor's pixels a pixel of this size spans; nothing if no whole number.
  std::optional<double> binning_of(double size) const;

  // Without binning.
  Shape shape;
  double pixel;
};

std::optional<BinnedSensor> find_binned_sensor(const std::string& name);

}  // namespace beamcl
