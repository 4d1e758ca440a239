// A source in two dimensions.
#pragma once

#include "beamline/axes.hpp"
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
  // A cell's angle is from the axis for an undulator, and from the orbit's plane for a magnet.
  enum class Angles { none, radial, vertical };

  // `first_position` is that of the first element.
  static Source read(Table table, const std::function<double()>& first_position);

  Spectrum spectrum;
  std::vector<SourceCell> cells;
  Angles angles = Angles::none;
  // These add to that: a Gaussian's rms, and an even spread's full width.
  Pair size{}, width{};
  Pair divergence{}, fan{};
  // In photons a second and 0.1% of bandwidth.
  std::optional<double> flux;
  // That holds rays in place of all this, and the length in which it counts.
  std::optional<std::string> file;
  std::optional<double> file_unit;
};

// These read their own keys, finish the table, and spread the cells' energies over their angles.
void read_undulator(Table& table, Source& source);
void read_bending_magnet(Table& table, Source& source);

}  // namespace beamcl::beamline
