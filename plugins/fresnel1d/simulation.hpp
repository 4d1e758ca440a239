// Takes the source through the elements, to the screen and the planes of the focus scan.
#pragma once

#include "fresnel1d/profile.hpp"
#include "fresnel1d/waves/waves.hpp"

namespace beamcl::fresnel1d {

// At one mean energy. Intensities are gains: over that on the axis with no element in the beam.
struct Observation {
  Profile screen;
  Steps planes;
  std::vector<Profile> caustic;
  double transmission;
};

class Simulation {
 public:
  Simulation(const Devices& devices, Beamline beamline, const Log& log);

  const Beamline& beamline() const { return beamline_; }
  const BeamGrid& grid() const { return layout_.grid; }
  bool seeks_focus(std::size_t energy) const { return layout_.seeks_focus.at(energy); }
  const Steps& planes(std::size_t energy) const { return layout_.focus_scans[energy]; }
  // In fields times drifts: of one observation, and of the first at each energy.
  std::size_t work(std::size_t energy, const Steps& planes) const;
  std::size_t work() const;

  // At one of the beamline's energies. `go_on` gets each piece of work; if it stops, all is dark.
  Observation observe(std::size_t energy, const Steps& planes,
                      const std::function<bool(std::size_t)>& go_on);

 private:
  struct Sums {
    // Of the screen, then the caustic.
    Numbers positions;
    std::vector<Numbers> intensities;
    double power = 0;
  };
  bool add_line(double kev, double weight, Sums& sums,
                const std::function<bool(std::size_t)>& go_on);

  Beamline beamline_;
  Layout layout_;
  // The sheets that share a position.
  std::vector<std::span<const Sheet>> stages_;
  std::unique_ptr<Waves> waves_;
};

}  // namespace beamcl::fresnel1d
