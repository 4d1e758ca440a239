// Which pixels count, and what each is divided by.
#pragma once

#include "azint/options.hpp"
#include "ops/rebin/rebinner.hpp"

namespace beamcl::azint {

// Without a geometry, the pixels' angles are among the inputs.

inline const Detector* detector_in(const Geometry* geometry) {
  return geometry ? &geometry->detector() : nullptr;
}

// flat * solid angle * polarisation * absorption; zero where it or the dark is not finite.
Array normalization_of(const Geometry* geometry, const Options& options, const Arrays& inputs,
                       const Array& mask, const Array* dark);
// float32; NaN where no value is valid.
Array dark_of(const Geometry* geometry, const Options& options, const Arrays& inputs,
              const Shape& shape);
// With zeros for the others.
Array with_finite_values(const Array& image);

}  // namespace beamcl::azint
