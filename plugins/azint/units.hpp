// Radial units.
#pragma once

#include <array>
#include <string>

#include "physics/constants.hpp"

namespace beamcl::azint {

// The last three are q along the sample's surface, along its normal, and whole.
enum class Quantity {
  two_theta,
  q,
  radius,
  d_spacing,
  inverse_d_squared,
  q_in_plane,
  q_out_of_plane,
  q_total
};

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
  bool is_in_sample() const { return quantity >= Quantity::q_in_plane; }
  // Then the second axis is the other component, in the same unit, and no azimuth.
  bool is_component() const { return is_in_sample() && quantity != Quantity::q_total; }
  // From the layout's second axis to what users see.
  double second_scale() const { return is_component() ? 1 : degrees_per_radian; }
  std::string second_label() const {
    if (!is_component()) return "chi (deg)";
    const std::string own = label;
    return (quantity == Quantity::q_in_plane ? "q_oop" : "q_ip") + own.substr(own.find(' '));
  }
};

inline constexpr std::array<Unit, 16> units{{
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
    {"qip_nm^-1", Quantity::q_in_plane, 1e-9, "q_ip (1/nm)", "Q In Plane (Inverse Nanometres)",
     "1/nm"},
    {"qip_A^-1", Quantity::q_in_plane, 1e-10, "q_ip (1/A)", "Q In Plane (Inverse Angstroms)",
     "1/angstrom"},
    {"qoop_nm^-1", Quantity::q_out_of_plane, 1e-9, "q_oop (1/nm)",
     "Q Out Of Plane (Inverse Nanometres)", "1/nm"},
    {"qoop_A^-1", Quantity::q_out_of_plane, 1e-10, "q_oop (1/A)",
     "Q Out Of Plane (Inverse Angstroms)", "1/angstrom"},
    {"qtot_nm^-1", Quantity::q_total, 1e-9, "q (1/nm)", "Q (Inverse Nanometres)", "1/nm"},
    {"qtot_A^-1", Quantity::q_total, 1e-10, "q (1/A)", "Q (Inverse Angstroms)", "1/angstrom"},
}};

}  // namespace beamcl::azint
