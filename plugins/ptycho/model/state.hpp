// All that a run needs to go on. It travels as one array of bytes, the input and output "state".
#pragma once

#include <array>

#include "beamcl/array.hpp"
#include "ptycho/options.hpp"

namespace beamcl::ptycho {

using RowColumn = std::array<double, 2>;

// From one slice to the next, in metres, and the specimen's lean in mrad.
struct SliceGeometry {
  double spacing = 0;
  RowColumn tilt{};
};

struct State {
  // These two throw DataError if a part is missing or misshapen.
  static State from(const Array& bytes);
  static State from(const Arrays& parts);
  // By the names that files give them.
  Arrays parts() const;
  Array bytes() const;
  // The slices; or the object as the only one.
  Array object_as_slices() const;
  void set_object_from_slices(const Array& all);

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

  // Of a thick object, (slices, rows, columns). The object is their product. Empty if it is thin.
  Array slices;
  SliceGeometry geometry;
  // (eigenprobes, rows, columns), and (frames, Options::probe_weights). Empty until the probe
  // varies.
  Array eigenprobes;
  Numbers probe_weights;
  // Of an electron scan, as found or given: the settings object_pixel and scan_rotation.
  Numbers scan_calibration;
};

Array as_array(const std::vector<RowColumn>& pairs);
std::vector<RowColumn> as_pairs(const Array& array);

}  // namespace beamcl::ptycho
