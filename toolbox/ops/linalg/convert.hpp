#pragma once

#include "device/device.hpp"

namespace beamcl {

// A matrix on a device.
struct TypedRows {
  const Buffer& buffer;
  DType dtype;
  std::size_t columns;
};

// Enqueues a copy of these rows, or of their transpose, to the start of `target`. Throws DataError
// rather than drop an imaginary part.
void convert_rows(Device& device, const TypedRows& source, Range rows, const Buffer& target,
                  DType dtype, bool transposes = false);

}  // namespace beamcl
