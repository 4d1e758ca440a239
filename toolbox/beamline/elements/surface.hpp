// What mirrors, crystals and gratings have in common.
#pragma once

#include "beamline/axes.hpp"

namespace beamcl::beamline {

// Its own frame has `across` and `along` in the surface, and the height out of it.
struct Surface {
  // Where it sends the beam. Right is toward +x.
  enum class Deflection { up, right, down, left };

  // The angles are left to the element.
  static Surface read(Table& table);
  // From x and z, to across the plane of incidence and away from the surface; and back.
  Pair turned(const Pair& pair) const;
  Pair turned_back(const Pair& pair) const;

  // Of the plane of incidence: 0 for x, and 1 for z.
  std::size_t axis() const { return 1 - static_cast<std::size_t>(deflection) % 2; }

  Deflection deflection;
  double length;
  double width;
  // Of the beam's axis, from the surface.
  double grazing_in = 0;
  double grazing_out = 0;
  // Of the energy that a grating or a crystal sends along the axis: that over the mean, less 1.
  double detuning = 0;
};

}  // namespace beamcl::beamline
