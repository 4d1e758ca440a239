#pragma once

#include "beamcl/array.hpp"

namespace beamcl {

// Uniform from `low` to `high`, in both parts if complex, and the same on every machine.
Array seeded_values(DType dtype, const Shape& shape, double low, double high, unsigned seed = 1);

inline Array seeded_reals(const Shape& shape, double low, double high, unsigned seed = 1) {
  return seeded_values(DType::float64, shape, low, high, seed);
}

}  // namespace beamcl
