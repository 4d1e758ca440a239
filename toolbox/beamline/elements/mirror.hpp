// Plane, elliptical, parabolic and toroidal mirrors.
#pragma once

#include <complex>

#include "beamline/elements/surface.hpp"
#include "beamline/spectrum.hpp"

namespace beamcl::beamline {

struct Mirror {
  static Mirror read(Table& table, const Light& light);
  // With the measured heights. NaN where there is no such surface.
  double height(double across, double along) const;
  double measured_height(double along) const;
  // For s and p, at this sine of the grazing angle.
  std::array<std::complex<double>, 2> reflectivity(double sine, const OpticalConstants& constants,
                                                   double kev) const;

  Surface surface;
  // h = xx across^2 + ss along^2 + sh along h + hh h^2, unless it is a toroid.
  double xx = 0, ss = 0, sh = 0, hh = 0;
  bool is_toroid = false;
  // A toroid's, along and across it. They are one over its radii.
  Pair curvatures{};
  // At even steps from end to end. A cubic joins them.
  Numbers heights;
  // How far it is turned toward the beam.
  double pitch_error = 0;
  // Without it the mirror reflects everything.
  std::optional<Material> coating;
  double roughness = 0;
};

}  // namespace beamcl::beamline
