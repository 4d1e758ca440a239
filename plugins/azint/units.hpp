// Radial units.
#pragma once

#include <array>

#include "physics/constants.hpp"

namespace beamcl::azint {

enum class Quantity { two_theta, q, radius, d_spacing, inverse_d_squared };

struct Unit {
  // As pyFAI calls it.
  const char* name;
  Quantity quantity;
  // The quantity in SI units, times this.
  double scale;
  // For a plot, for a .chi file, and for NeXus.
  const char* label;
  const char* fit2d_label;
  const char* nexus_units;

  bool needs_wavelength() const {
    return quantity != Quantity::two_theta && quantity != Quantity::radius;
  }
};

inline constexpr std::array<Unit, 10> units{{
    {"2th_deg", Quantity::two_theta, degrees_per_radian, "2theta (deg)", "2-Theta Angle (Degrees)",
     "degrees"},
    {"2th_rad", Quantity::two_theta, 1, "2theta (rad)", "2-Theta Angle (Radians)", "rad"},
    {"q_nm^-1", Quantity::q, 1e-9, "q (1/nm)", "Q (Inverse Nanometres)", "1/nm"},
    {"q_A^-1", Quantity::q, 1e-10, "q (1/A)", "Q (Inverse Angstroms)", "1/angstrom"},
    {"r_mm", Quantity::radius, 1e3, "r (mm)", "Radial Distance (mm)", "mm"},
    {"r_m", Quantity::radius, 1, "r (m)", "Radial Distance (m)", "m"},
    {"d_nm", Quantity::d_spacing, 1e9, "d (nm)", "D-spacing (Nanometres)", "nm"},
    {"d_A", Quantity::d_spacing, 1e10, "d (A)", "D-spacing (Angstroms)", "angstrom"},
    {"d*2_nm^-2", Quantity::inverse_d_squared, 1e-18, "1/d^2 (1/nm^2)", "1/D^2 (1/nm^2)", "1/nm^2"},
    {"d*2_A^-2", Quantity::inverse_d_squared, 1e-20, "1/d^2 (1/A^2)", "1/D^2 (1/A^2)",
     "1/angstrom^2"},
}};

}  // namespace beamcl::azint
