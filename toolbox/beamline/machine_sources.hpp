// The light of one electron in an undulator or a bending magnet. Fluxes are photons a second,
// steradian and 0.1% of bandwidth, for the whole current.
#pragma once

#include "beamline/axes.hpp"

namespace beamcl::beamline {

struct Electrons {
  static Electrons read(Table& table);
  double unit_flux() const;

  double gamma;
  double amperes;
  // The rms.
  Pair size, divergence;
};

// Near an odd harmonic, the far field at the angle t goes as sinc(pi (lobes_off + L t^2 / 2
// lambda)).
struct Undulator {
  double length() const { return period * periods; }
  double first_kev() const;
  // The nearest odd one.
  double harmonic(double kev) const;
  double lobes_off(double kev) const { return periods * (kev / first_kev() - harmonic(kev)); }
  // The factor of that sinc, which changes slowly with these angles. Its square is a flux.
  double amplitude(const Pair& angles, double kev) const;
  // Of the ring that lies so many lobes beyond the brightest.
  double angle_of(double lobes, double kev) const;

  Electrons electrons;
  // The periods include what the end poles are worth.
  double period, periods, k;
};

struct BendingMagnet {
  // Polarised along x and along z, at this angle from the orbit's plane. Their squares are fluxes.
  Pair amplitudes(double angle, double kev) const;
  // Where they have fallen by exp(-6).
  double widest_angle(double kev) const;

  Electrons electrons;
  double critical_kev;
};

struct Source;
// These read their own keys, finish the table, and spread the cells' energies over their angles.
void read_undulator(Table& table, Source& source);
void read_bending_magnet(Table& table, Source& source);

}  // namespace beamcl::beamline
