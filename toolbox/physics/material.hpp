#pragma once

#include <optional>
#include <string>

namespace beamcl {

struct OpticalConstants {
  // 1 - Re n
  double delta = 0;
  // mu, of the intensity, in 1/m. It includes scattering.
  double attenuation = 0;
};

struct Material {
  // From xraylib: a formula, a NIST compound or a common name. Throws DataError.
  static Material named(const std::string& name, std::optional<double> density);

  // Throws DataError outside xraylib's tables.
  OpticalConstants at(double kev) const;
  bool operator==(const Material&) const = default;

  // Empty if the constants are given: then delta is that at 1 keV, and falls as 1 / E^2.
  std::string formula;
  // g/cm^3
  double density = 0;
  double delta = 0;
  double attenuation = 0;
};

}  // namespace beamcl
