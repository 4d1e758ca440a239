// All that a run needs to go on. It travels as one array of bytes, the input and output "state".
#pragma once

#include <array>

#include "beamcl/array.hpp"
#include "options.hpp"

namespace beamcl::ptycho {

// (row, column)
using Pair = std::array<double, 2>;

struct Checkpoint {
  // These two throw DataError if a part is missing or misshapen.
  static Checkpoint from(const Array& bytes);
  static Checkpoint from(const Arrays& parts);
  // By the names that files give them.
  Arrays parts() const;
  Array bytes() const;

  // complex64. The modes are as the iteration holds them, not orthogonal.
  Array object;
  Array probe;
  // (frames, waves, rows, columns), or empty: the waves then start again from probe x window.
  Array stack;
  Pair origin{};
  Orientation orientation = Orientation::as_given;
  // From the origin.
  std::vector<Pair> positions;
  // One frame, or empty.
  std::vector<float> background;
  // Each iteration's estimate, and the factor that makes them exact.
  Numbers residuals;
  double calibration = 1;
  // The iterations before the waves last started again.
  std::size_t restart = 0;
  double probe_scale = 1;
};

Array as_array(const std::vector<Pair>& pairs);
std::vector<Pair> as_pairs(const Array& array);

}  // namespace beamcl::ptycho
