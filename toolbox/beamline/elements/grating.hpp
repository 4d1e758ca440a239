// A plane grating, whose spacing may vary.
#pragma once

#include "beamline/elements/surface.hpp"
#include "beamline/spectrum.hpp"

namespace beamcl::beamline {

struct Grating {
  static Grating read(Table& table, const Light& light);

  Surface surface;
  // The lines' density at w along it, over that in the middle, is 1 + variation[0] w + variation[1]
  // w^2.
  Pair variation;
  double efficiency;
};

}  // namespace beamcl::beamline
