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
};

struct Scan {
  // The second, if there is one, is at another distance.
  std::vector<Exposures> planes;
  // One for each projection.
  Array angles;
};

// Brings the projections into the order (angles, rows, columns) and into a type that kernels read.
// A single image is a sinogram. Throws DataError if the stacks do not match.
Scan arranged(Scan scan, bool sinogram_order);
// From the plugin's inputs, whose names these are.
Scan scan_among(const Data& inputs, bool sinogram_order);
Data inputs_of(const Scan& scan);

// transmission = (raw - dark) gain. The gain is 0 where the flat is not above the dark.
struct DarkAndGain {
  float dark = 0;
  float gain = 1;
};
using Calibration = std::vector<DarkAndGain>;

// From the means of all flats and all darks.
Calibration calibrate(const Exposures& exposures, Range rows);

// Beyond this a value is taken for damage: sums of such would overflow.
constexpr double largest_value = 1e20;
constexpr double least_transmission = 1e-6;

struct Tallies {
  // Samples that were not finite, or had no usable flat.
  std::uint64_t unknown = 0;
  // Those below the least transmission.
  std::uint64_t opaque = 0;
};

// Gold: some rows of some projections, (frames, rows, columns). What is unknown becomes `neutral`.
std::vector<double> read_normalised(const FrameSource& projections, Range frames, Range rows,
                                    std::span<const DarkAndGain> calibration, double neutral,
                                    Tallies& tallies);

}  // namespace beamcl::tomo
