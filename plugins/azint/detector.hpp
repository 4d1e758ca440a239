// The named detectors: Dectris' grids of modules.
#pragma once

#include <optional>
#include <string>

#include "beamcl/array.hpp"

namespace beamcl::azint {

struct DetectorModel {
  std::string name;
  double pixel;
  // Rows and columns.
  Shape module;
  Shape gap;
  Shape shape;

  bool is_gap(std::size_t axis, std::size_t index) const {
    return index % (module[axis] + gap[axis]) >= module[axis];
  }
};

// Nothing for any other name. Throws UsageError for detectors whose pixels are uneven.
std::optional<DetectorModel> find_model(const std::string& name);
std::optional<DetectorModel> model_of_shape(const Shape& shape);

}  // namespace beamcl::azint
