// Slits, pinholes and stops.
#pragma once

#include "beamline/axes.hpp"

namespace beamcl::beamline {

struct Aperture {
  static Aperture read(Table& table, bool is_stop);
  bool passes(const Pair& place) const;

  Pair low;
  Pair high;
  bool is_round = false;
  bool is_stop = false;
};

}  // namespace beamcl::beamline
