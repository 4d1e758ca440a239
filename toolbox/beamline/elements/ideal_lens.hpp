// A lens without material or aberration, and a zone plate, whose first order acts as one.
#pragma once

#include "beamline/axes.hpp"
#include "beamline/spectrum.hpp"

namespace beamcl::beamline {

struct IdealLens {
  static IdealLens read(Table& table);
  // One over the focal lengths.
  Pair power;
};

struct ZonePlate {
  static ZonePlate read(Table& table, const Light& light);
  double focal_length(double kev) const;
  // Of the first order, for zones with these constants.
  double efficiency(const OpticalConstants& constants, double kev) const;

  double diameter;
  double outer_zone;
  double stop_diameter;
  // Without it the zones are opaque.
  std::optional<Material> material;
  double thickness = 0;
};

}  // namespace beamcl::beamline
