// A ray, and what the elements do to it. This is the tracer's gold code, and it tells waves where a
// surface sends them.
#pragma once

#include <complex>

#include "beamline/beamline.hpp"

namespace beamcl::beamline {

// In the plane across the beam's axis, and as a difference from the ray along that axis. Such small
// numbers lose nothing that matters in single precision. A lost ray has no field.
template <class Real>
struct RayOf {
  Real power() const { return std::norm(field[0]) + std::norm(field[1]); }

  // Along x and z. The direction is in cosines.
  std::array<Real, 2> place, direction;
  std::array<std::complex<Real>, 2> field;
  // Across and along the last surface.
  std::array<Real, 2> footprint;
  // Its energy over the mean, less 1.
  Real detuning;
  // Optical.
  Real path;
};
using Ray = RayOf<double>;

void drift(Ray& ray, double distance);
// The constants are those of the element's material, at the ray's own energy `kev`.
void pass_element(Ray& ray, const Element& element, const OpticalConstants& constants, double kev);

}  // namespace beamcl::beamline
