// Slits, pinholes and stops.
#pragma once

#include "beamline/axes.hpp"

namespace beamcl::beamline {

struct Aperture {
  static Aperture read(Table& table, bool is_stop);
  static Aperture disc(double diameter, bool is_stop);
  bool passes(const Pair& place) const;
  // The open share of a cell of this size.
  double open_share(const Pair& place, const Pair& cell) const;

  Pair low;
  Pair high;
  bool is_round = false;
  bool is_stop = false;
};

}  // namespace beamcl::beamline
