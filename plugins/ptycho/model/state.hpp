// All that a run needs to go on. It travels as one array of bytes, the input and output "state".
#pragma once

#include <array>

#include "beamcl/array.hpp"
#include "ptycho/options.hpp"

namespace beamcl::ptycho {

using RowColumn = std::array<double, 2>;

struct State {
  // These two throw DataError if a part is missing or misshapen.
  static State from(const Array& bytes);
  static State from(const Arrays& parts);
  // By the names that files give them.
  Arrays parts() const;
  Array bytes() const;

  // complex64. The modes are as the iteration holds them, not orthogonal.
  Array object;
  Array probe;
  // What a solver needs beyond this to go on exactly, under names of its own choice. New names need
  // no new file version. If it is empty, a solver starts again from the rest.
  Arrays of_solver;
  RowColumn origin{};
  Orientation orientation = Orientation::as_given;
  // From the origin.
  std::vector<RowColumn> positions;
  // One frame, or empty.
  std::vector<float> background;
  // A factor on each frame's model counts, or empty if none is fitted.
  Numbers gains;
  // Whether the solver has taken the positions' fractions without being asked to.
  bool has_fractions = false;
  // Each iteration's estimate, and the factor that makes them exact.
  Numbers residuals;
  double calibration = 1;
  // The iterations before the solver last started again.
  std::size_t restart = 0;
  double probe_scale = 1;
};

Array as_array(const std::vector<RowColumn>& pairs);
std::vector<RowColumn> as_pairs(const Array& array);

}  // namespace beamcl::ptycho
