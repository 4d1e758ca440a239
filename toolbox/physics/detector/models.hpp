// The named detectors: Dectris' grids of modules.
#pragma once

#include <optional>
#include <string>

#include "beamcl/array.hpp"

namespace beamcl {

struct DetectorModel {
  std::string name;
  double pixel;
  // Rows and columns.
  Shape module;
  Shape gap;
  Shape shape;
  // The columns in the middle of each module, where two CdTe sensors meet.
  std::size_t seam = 0;

  bool is_gap(std::size_t axis, std::size_t index) const {
    const std::size_t inside = index % (module[axis] + gap[axis]);
    const std::size_t seam_start = module[1] / 2 - seam / 2;
    return inside >= module[axis] ||
           (axis == 1 && inside >= seam_start && inside < seam_start + seam);
  }
};

// Nothing for any other name. Throws UsageError for detectors whose pixels are uneven.
std::optional<DetectorModel> find_model(const std::string& name);
// Detectors without a model, on which pyFAI masks some pixels by itself.
bool has_unknown_dead_areas(const std::string& name);
std::optional<DetectorModel> model_of_shape(const Shape& shape);

}  // namespace beamcl
