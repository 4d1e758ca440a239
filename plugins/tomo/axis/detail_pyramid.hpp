// A view's fine detail along its rows, at several binnings.
#pragma once

#include "tomo/axis/rotation_axis.hpp"
#include "tomo/problem.hpp"
#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

struct DetailImage {
  Shape bin;
  std::size_t rows;
  std::size_t columns;
  // NaN where there is no beam.
  std::vector<float> values;
};

// From coarse to fine, with the axis turned upright.
std::vector<DetailImage> detail_pyramid(const Problem& problem, const CalibratedViews& views,
                                        std::size_t view, const RotationAxis& axis);

}  // namespace beamcl::tomo
