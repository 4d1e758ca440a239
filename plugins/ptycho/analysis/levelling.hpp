// The frames fix neither the object's scale, nor its phase's offset and ramp. Air does.
#pragma once

#include "ops/fft/host_fft.hpp"
#include "ptycho/analysis/air.hpp"

namespace beamcl::ptycho {

// The object over scale exp(i plane) fits exactly as well, under a probe with the opposite factor.
struct Gauge {
  // With the phase that the plane has in the middle of the object.
  Gauge without_ramp(const Shape& shape) const;
  Array applied_to_object(const Array& object) const;
  void apply_to_probe(std::vector<Complex>& modes, std::size_t rows, std::size_t columns) const;

  double scale = 1;
  Plane plane;
};

struct Levelled {
  Gauge gauge;
  // float32. The phase is unwrapped. Where hardly any light fell, it is 0 and the amplitude 1.
  Array phase;
  Array amplitude;
  // Of the well-lit area. If it is 0, the scale stays, and the phase's mean and mean ramp go.
  double air_fraction = 0;
};

// `air` has four numbers for each box, as the option says. If it is empty, air is sought. The
// object comes as its slices, whose phases are unwrapped one by one.
Levelled level(const Array& slices, const Array& coverage, const Numbers& air, bool is_electron);

// Their product stays, but for the gauge's scale and offset. Every slice gets the same mean.
Array levelled_slices(const Array& slices, const Array& coverage, const Gauge& gauge);

// The phase, less its mean and mean slope but not unwrapped, and the amplitude over its mean. It is
// quick, and takes one thread.
std::pair<Array, Array> roughly_levelled(const Array& object, const Array& coverage);

}  // namespace beamcl::ptycho
