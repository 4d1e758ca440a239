// Chunks of the bitshuffle filter. Faults throw FileError, which starts with `name`.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace beamcl {

enum class BlockCodec { lz4, zstd };

// What a compressed chunk starts with. Each block follows as a 4-byte length and its data, and
// then the elements beyond a multiple of 8, which are plain. Numbers are big-endian.
struct BitshuffleHeader {
  static constexpr std::size_t bytes = 12;

  BitshuffleHeader(const std::string& name, std::span<const std::byte> chunk);

  std::size_t plain_bytes;
  std::size_t block_bytes;
};

// Fills `plain` exactly, and gives how much of the chunk that took.
std::size_t decode_bitshuffle(BlockCodec codec, const std::string& name,
                              std::span<const std::byte> chunk, std::size_t element_bytes,
                              std::span<std::byte> plain);
// Where each block's length is, and then the tail. There must be room for just those.
void find_bitshuffle_blocks(const std::string& name, std::span<const std::byte> chunk,
                            std::size_t element_bytes, std::size_t plain_bytes,
                            std::span<std::uint32_t> offsets);
// For one block of a multiple of 8 elements, stored as a row for each bit of the element.
void unshuffle_bits(const std::byte* rows, std::size_t elements, std::size_t element_bytes,
                    std::byte* plain);

}  // namespace beamcl
