#include "io/hdf5/bitshuffle.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/partition.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

// The compiler maps these onto SSE2, NEON or whatever the processor has.
using Bytes = std::uint8_t __attribute__((vector_size(16)));
using Words = std::uint64_t __attribute__((vector_size(16)));

// At each byte of the eight rows, bit i of row j changes places with bit j of row i.
template <class Row>
[[gnu::always_inline]] inline void transpose_bits(Row* rows) {
  constexpr std::array<std::uint64_t, 3> masks{0x5555555555555555, 0x3333333333333333,
                                               0x0f0f0f0f0f0f0f0f};
#pragma GCC unroll 3
  for (int stage = 0; stage < 3; ++stage) {
    const int distance = 1 << stage;
#pragma GCC unroll 8
    for (int low = 0; low < 8; ++low) {
      if (low & distance) continue;
      const Row differing = ((rows[low] >> distance) ^ rows[low + distance]) & masks[stage];
      rows[low + distance] ^= differing;
      rows[low] ^= differing << distance;
    }
  }
}

// Transposes `Count` rows of 16 bytes, by riffling their halves until each column is together.
template <std::size_t Count, std::size_t Done = 1>
[[gnu::always_inline]] inline void store_columns(const Bytes* rows, std::byte* plain) {
  if constexpr (Done == Count) {
#pragma GCC unroll 64
    for (std::size_t i = 0; i < Count; ++i) std::memcpy(plain + 16 * i, &rows[i], 16);
  } else {
    Bytes riffled[Count];
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Count / 2; ++i) {
      const Bytes a = rows[i];
      const Bytes b = rows[i + Count / 2];
      riffled[2 * i] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      riffled[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                   29, 14, 30, 15, 31);
    }
    store_columns<Count, 2 * Done>(riffled, plain);
  }
}

// Takes 16 columns, which are 128 elements, at a time. Gives the columns done.
template <std::size_t Width>
std::size_t unshuffle_wide(const std::byte* rows, std::size_t row_bytes, std::byte* plain) {
  std::size_t column = 0;
  for (; column + 16 <= row_bytes; column += 16) {
    Bytes gathered[8 * Width];
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < Width; ++byte) {
      Words bits[8];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) {
        std::memcpy(&bits[i], rows + (8 * byte + i) * row_bytes + column, 16);
      }
      transpose_bits(bits);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) gathered[i * Width + byte] = Bytes(bits[i]);
    }
    store_columns<8 * Width>(gathered, plain + column * 8 * Width);
  }
  return column;
}

std::size_t big_endian(std::span<const std::byte> bytes) {
  std::size_t value = 0;
  for (const std::byte byte : bytes) value = value << 8 | std::to_integer<std::size_t>(byte);
  return value;
}

// Whether the block fills `plain` exactly.
bool expand(BlockCodec codec, std::span<const std::byte> block, std::span<std::byte> plain) {
  if (codec == BlockCodec::zstd) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(
        ZSTD_createDCtx(), ZSTD_freeDCtx);
    return context && ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(), block.data(),
                                          block.size()) == plain.size();
  }
  const int bytes = static_cast<int>(plain.size());
  return LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()),
                             reinterpret_cast<char*>(plain.data()), static_cast<int>(block.size()),
                             bytes) == bytes;
}

// Calls visit(offset in the chunk, its data, place in the plain bytes) for each block, all within
// bounds. Gives the offset of the tail.
template <class Visit>
std::size_t walk_blocks(const std::string& name, std::span<const std::byte> chunk,
                        std::size_t element_bytes, std::size_t plain_bytes, const Visit& visit) {
  const BitshuffleHeader header(name, chunk);
  if (header.plain_bytes != plain_bytes) {
    fail<FileError>("{}: the bitshuffle chunk claims {} bytes; expected {}", name,
                    header.plain_bytes, plain_bytes);
  }
  const std::size_t group = 8 * element_bytes;
  if (header.block_bytes % group != 0 || header.block_bytes > LZ4_MAX_INPUT_SIZE) {
    fail<FileError>("{}: the bitshuffle chunk claims blocks of {} bytes; expected a multiple of {}",
                    name, header.block_bytes, group);
  }
  const std::size_t shuffled = plain_bytes / group * group;
  std::size_t offset = BitshuffleHeader::bytes;
  for (std::size_t done = 0; done < shuffled; done += header.block_bytes) {
    const std::size_t left = chunk.size() - offset;
    const std::size_t length = left < 4 ? 0 : big_endian(chunk.subspan(offset, 4));
    if (length == 0 || length > left - 4 || length > LZ4_MAX_INPUT_SIZE) {
      fail<FileError>("{}: the bitshuffle chunk is damaged: a block claims {} of the last {} bytes",
                      name, length, left);
    }
    visit(offset, chunk.subspan(offset + 4, length),
          Range{done, std::min(header.block_bytes, shuffled - done)});
    offset += 4 + length;
  }
  if (chunk.size() - offset < plain_bytes - shuffled) {
    fail<FileError>("{}: the bitshuffle chunk lacks its last pixels", name);
  }
  return offset;
}

}  // namespace

BitshuffleHeader::BitshuffleHeader(const std::string& name, std::span<const std::byte> chunk) {
  if (chunk.size() < bytes) {
    fail<FileError>("{}: the bitshuffle chunk has {} bytes; expected at least {}", name,
                    chunk.size(), bytes);
  }
  plain_bytes = big_endian(chunk.first(8));
  block_bytes = big_endian(chunk.subspan(8, 4));
  // Lima writes 0 for the default, which is this for elements of up to 64 bytes.
  if (block_bytes == 0) block_bytes = 8192;
}

void unshuffle_bits(const std::byte* rows, std::size_t elements, std::size_t element_bytes,
                    std::byte* plain) {
  const std::size_t row_bytes = elements / 8;
  std::size_t column = 0;
  if (element_bytes == 1) column = unshuffle_wide<1>(rows, row_bytes, plain);
  if (element_bytes == 2) column = unshuffle_wide<2>(rows, row_bytes, plain);
  if (element_bytes == 4) column = unshuffle_wide<4>(rows, row_bytes, plain);
  if (element_bytes == 8) column = unshuffle_wide<8>(rows, row_bytes, plain);
  for (; column < row_bytes; ++column) {
    for (std::size_t byte = 0; byte < element_bytes; ++byte) {
      std::array<std::uint64_t, 8> bits{};
      for (std::size_t i = 0; i < 8; ++i) {
        bits[i] = std::to_integer<std::uint64_t>(rows[(8 * byte + i) * row_bytes + column]);
      }
      transpose_bits(bits.data());
      for (std::size_t i = 0; i < 8; ++i) {
        plain[(8 * column + i) * element_bytes + byte] = static_cast<std::byte>(bits[i]);
      }
    }
  }
}

std::size_t decode_bitshuffle(BlockCodec codec, const std::string& name,
                              std::span<const std::byte> chunk, std::size_t element_bytes,
                              std::span<std::byte> plain) {
  std::vector<std::byte> rows;
  const auto decode = [&](std::size_t offset, std::span<const std::byte> block, Range place) {
    rows.resize(place.count);
    if (!expand(codec, block, rows)) {
      fail<FileError>("{}: the {} data at byte {} of the chunk are damaged", name,
                      codec == BlockCodec::lz4 ? "LZ4" : "Zstandard", offset);
    }
    unshuffle_bits(rows.data(), place.count / element_bytes, element_bytes, &plain[place.first]);
  };
  const std::size_t tail = walk_blocks(name, chunk, element_bytes, plain.size(), decode);
  const std::size_t tail_bytes = plain.size() % (8 * element_bytes);
  std::ranges::copy(chunk.subspan(tail, tail_bytes), plain.last(tail_bytes).begin());
  return tail + tail_bytes;
}

void find_bitshuffle_blocks(const std::string& name, std::span<const std::byte> chunk,
                            std::size_t element_bytes, std::size_t plain_bytes,
                            std::span<std::uint32_t> offsets) {
  std::size_t count = 0;
  const auto note = [&](std::size_t offset, auto&&...) {
    if (count < offsets.size()) offsets[count] = static_cast<std::uint32_t>(offset);
    ++count;
  };
  note(walk_blocks(name, chunk, element_bytes, plain_bytes, note));
  if (count != offsets.size()) {
    fail<FileError>("{}: the bitshuffle chunk has {} blocks; expected {}", name, count - 1,
                    offsets.size() - 1);
  }
}

}  // namespace beamcl
