// Bitshuffle for HDF5, without a plugin.
#pragma once

#include <optional>
#include <set>

#include "io/hdf5/bitshuffle.hpp"
#include "io/hdf5/hdf5_handle.hpp"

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

// Reads a bitshuffled dataset with beamcl's decoder: installed plugins crash on corrupt chunks, and
// older ones misread Zstandard. The process's own filter must stay as it is, so the chunks are
// copied, still packed, to a twin in memory that names the decoder by a private number.
class BitshuffleTwin {
 public:
  static bool is_needed_for(hid_t creation);
  // Errors start with `failure`.
  BitshuffleTwin(const Hdf5Handle& dataset, std::string failure);
  // As H5Dread.
  void read(hid_t type, hid_t memory, hid_t selection, void* target);

 private:
  Hdf5Handle make_empty_twin() const;
  void reopen_twin();
  void copy_chunk(const Hdf5Lengths& corner);

  Hdf5Handle dataset_;
  std::string failure_;
  Hdf5Lengths chunk_;
  std::optional<Hdf5Handle> twin_;
  std::set<Hdf5Lengths> copied_;
  std::size_t copied_bytes_ = 0;
};

}  // namespace beamcl
