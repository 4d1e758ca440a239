#pragma once

#include "base/partition.hpp"
#include "beamcl/array.hpp"

namespace beamcl::fft {

// Some of the result, seen as a matrix with rows of `width` elements.
struct Block {
  Range rows;
  Range columns;
  std::size_t width;
};

// Both ways between a matrix and some of its columns, on all cores.
Array cut_columns(const Array& matrix, Range columns);
void paste(const Array& part, const Block& block, Array& whole);

}  // namespace beamcl::fft
