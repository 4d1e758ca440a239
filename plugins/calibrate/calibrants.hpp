// The powders whose rings are known.
#pragma once

#include "beamcl/settings.hpp"

namespace beamcl::calibrate {

struct Calibrant {
  // The scattering angles of the rings that this wavelength reaches, rising, in radians.
  Numbers angles(double wavelength) const;

  std::string name;
  // In metres, falling.
  Numbers d_spacings;
};

const std::vector<Calibrant>& built_in_calibrants();
// Null if it is none of those.
const Calibrant* find_calibrant(const std::string& name);
// A built-in one, or a text file. Throws UsageError if it is neither.
Calibrant calibrant_named(const std::string& name);
// In any order. Throws DataError unless they are positive.
Calibrant calibrant_of(const std::string& name, Numbers angstroms);

}  // namespace beamcl::calibrate
