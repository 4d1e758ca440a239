// A filter, or any thin object with a map of its thickness.
#pragma once

#include "beamline/axes.hpp"
#include "beamline/spectrum.hpp"

namespace beamcl::beamline {

struct ThinObject {
  static ThinObject read(Table& table, const Light& light);
  // Between the map's pixels it is linear, and beyond them constant.
  double thickness_at(const Pair& place) const;

  Material material;
  // Row by row, with z rising. The map's middle is at the offset.
  Numbers thickness;
  std::size_t columns;
  double pixel;
  Pair offset;
};

}  // namespace beamcl::beamline
