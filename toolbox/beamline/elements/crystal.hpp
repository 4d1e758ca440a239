// A flat, perfect crystal in Bragg geometry, by the two-beam theory.
#pragma once

#include "beamline/elements/surface.hpp"
#include "beamline/spectrum.hpp"
#include "physics/bragg_reflection.hpp"

namespace beamcl::beamline {

struct Crystal {
  static Crystal read(Table& table, const Light& light);
  // For s and p, at this sine of the angle to the lattice planes.
  std::array<std::complex<double>, 2> reflectivity(double sine, double kev) const;
  // b, which is -1 for a symmetric cut.
  double asymmetry_factor() const;

  Surface surface;
  BraggReflection reflection;
  // Of the beam's axis, from the lattice planes.
  double planes_angle;
};

}  // namespace beamcl::beamline
