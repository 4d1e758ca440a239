// Bitshuffle for HDF5, without a plugin.
#pragma once

#include <span>

namespace beamcl {

constexpr int bitshuffle_filter = 32008;

// What a dataset stores about the filter.
struct BitshuffleOptions {
  explicit BitshuffleOptions(std::span<const unsigned> values);

  std::size_t element_bytes;
  // 0 stands for the default.
  std::size_t block_elements;
  bool is_plain;
  bool is_lz4;
};

// Gives HDF5 a decoder unless it finds one itself. Returns whether beamcl's is the one in use.
bool provide_bitshuffle_filter();

}  // namespace beamcl
