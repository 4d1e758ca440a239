// The source's coherent modes, as they arrive at the first element.
#pragma once

#include "fresnel1d/waves/optics.hpp"

namespace beamcl::fresnel1d {

// On the axis, with no element in the beam, in the units of the modes.
double free_intensity(const Beamline& beamline, double kev, double position);
// Likewise the power that enters. NaN if nothing at the first element bounds it.
double entering_power(const Beamline& beamline);
std::size_t mode_count(const Source& source, double kev);

class Modes {
 public:
  Modes(const Beamline& beamline, const Layout& layout, double kev);

  // The phase that all modes share, over the middle half of the grid.
  void apply_curvature(std::vector<Complex>& values) const;
  // The real amplitudes of the next modes there, weighted.
  std::vector<Numbers> next(std::size_t count);

 private:
  // Two steps of Hermite's recurrence, as multiples of exp(exponent): far out, that underflows.
  struct Recurrence {
    double before;
    double now;
    double exponent;
  };

  const Layout& layout_;
  double wavelength_;
  bool is_unbounded_;
  double curvature_ = 0;
  // Of Hermite's argument, in metres.
  double unit_ = 1;
  // Each mode's power over that of the one before.
  double ratio_ = 0;
  std::size_t done_ = 0;
  std::vector<Recurrence> points_;
};

}  // namespace beamcl::fresnel1d
