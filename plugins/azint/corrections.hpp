// Which pixels count, and what each is divided by.
#pragma once

#include "azint/geometry.hpp"
#include "ops/rebin/rebinner.hpp"

namespace beamcl::azint {

// Without a geometry, the pixels' angles are among the inputs.

// The user's mask and the gaps between modules.
Array mask_of(const Geometry* geometry, const Arrays& inputs, const Shape& shape);
// flat * solid angle * polarisation * absorption; zero where it or the dark is not finite.
Array normalization_of(const Geometry* geometry, const Options& options, const Arrays& inputs,
                       const Array& mask, const Array* dark);
// float32; NaN where no value is valid.
Array dark_of(const Geometry* geometry, const Options& options, const Arrays& inputs,
              const Shape& shape);
// With zeros for the others.
Array with_finite_values(const Array& image);
PixelValidity valid_values(const Geometry* geometry, const Options& options, DType dtype);

}  // namespace beamcl::azint
