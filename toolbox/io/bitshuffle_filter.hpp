// Bitshuffle for HDF5, without a plugin.
#pragma once

#include "bitshuffle.hpp"

namespace beamcl {

constexpr int bitshuffle_filter = 32008;

// What a dataset stores about the filter.
struct BitshuffleOptions {
  explicit BitshuffleOptions(std::span<const unsigned> values);

  BlockCodec codec() const { return is_zstd ? BlockCodec::zstd : BlockCodec::lz4; }

  std::size_t element_bytes;
  // 0 stands for the default.
  std::size_t block_elements;
  bool is_plain;
  bool is_lz4;
  bool is_zstd;
};

// Call before H5Dread. If the dataset may need it, beamcl's decoder takes the place of any other in
// the process: installed plugins crash on corrupt chunks, and older ones misread Zstandard.
void prepare_filters(std::int64_t dataset);

}  // namespace beamcl
