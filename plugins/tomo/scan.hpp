// The frames of a scan, which need not be in memory.
#pragma once

#include <optional>

#include "base/frames/frame_views.hpp"
#include "plugin/data.hpp"

namespace beamcl::tomo {

struct Exposures {
  SharedFrames projections;
  // Either may be null.
  SharedFrames flats;
  SharedFrames darks;
  // For each flat, how many projections came before it. Empty if that is not known.
  Numbers flat_times;
};

struct Scan {
  // The second, if there is one, is at another distance.
  std::vector<Exposures> planes;
  // One for each projection.
  Array angles;
  // Null, or other line integrals of the same views.
  SharedFrames absorptions;
};

// Brings the projections into the order (angles, rows, columns) and into a type that kernels read.
// A single image is a sinogram. Throws DataError if the stacks do not match.
Scan arranged(Scan scan, bool sinogram_order);
// From the plugin's inputs, whose names these are.
Scan scan_among(const Data& inputs, bool sinogram_order);
Data inputs_of(const Scan& scan);

}  // namespace beamcl::tomo
