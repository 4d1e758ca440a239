// A source in two dimensions.
#pragma once

#include "beamline/machine_sources.hpp"
#include "beamline/spectrum.hpp"

namespace beamcl::beamline {

// A part of the light. Its photons are spread evenly over its energies and its angles.
struct SourceCell {
  // In photons a second and 0.1% of bandwidth, if the source has a flux.
  double weight;
  // The middle and the width, as shares of the mean energy.
  double detuning;
  double detuning_width;
  double angle = 0;
  double angle_width = 0;
  // The share that is polarised along z. Its sign is that of its lead over the rest, a quarter
  // turn.
  double vertical = 0;
};

struct Source {
  // Where the first element stands, and what it lets through: infinite unless it is a slit.
  struct Entrance {
    double position;
    Pair width;
  };

  static Source read(Table table, const std::function<Entrance()>& entrance);
  // The figures for this share of its light.
  void add_flux(double transmission, Settings& figures) const;

  Spectrum spectrum;
  // A cell's angle is from the axis for an undulator, and from the orbit's plane for a magnet.
  std::vector<SourceCell> cells;
  std::optional<Undulator> undulator;
  std::optional<BendingMagnet> magnet;
  // These add to that: a Gaussian's rms, and an even spread's full width.
  Pair size{}, width{};
  Pair divergence{}, fan{};
  // In photons a second and 0.1% of bandwidth.
  std::optional<double> flux;
  // That holds rays or a field in place of all this. The rays' lengths count in `file_unit`, and
  // `file_pixel` is the step of a field that states none; else it is 0.
  std::optional<std::string> file;
  std::optional<double> file_unit;
  Pair file_pixel{};
};

}  // namespace beamcl::beamline
