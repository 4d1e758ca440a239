// Where to compute: the grid and the planes, from a Gaussian estimate of the beam.
#pragma once

#include "base/text.hpp"
#include "fresnel1d/beamline/beamline.hpp"

namespace beamcl::fresnel1d {

// Periodic, with the axis at point count / 2. Fields are kept within its middle half and are sound
// in its middle two fifths, so that nothing wraps around into them.
struct BeamGrid {
  static constexpr double sound_share = 0.4;

  double period() const { return static_cast<double>(count) * step; }
  // Of point i of the middle half.
  double x(std::size_t i) const { return static_cast<double>(i) * step - period() / 4; }

  std::size_t count = 0;
  double step = 0;
};

struct Layout {
  // Also samples the source's bandwidth. Warns where that or the grid falls short.
  Layout(Beamline& beamline, const Log& log);

  // How far from the axis an intensity at this position can be believed.
  double sound_reach(const Beamline& beamline, double position) const;

  BeamGrid grid;
  // A plane or point source is whole out to `lit` at the first element, and fades out by `dark`.
  double lit = HUGE_VAL;
  double dark = HUGE_VAL;
  // For each of the beamline's energies.
  std::vector<Steps> focus_scans;
  // False if the beam has no focus, or has it where the grid does not reach.
  std::vector<bool> seeks_focus;
};

}  // namespace beamcl::fresnel1d
