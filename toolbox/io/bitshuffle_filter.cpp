#include "bitshuffle_filter.hpp"

#include <algorithm>
#include <cstring>

#include "hdf5_handle.hpp"

namespace beamcl {
namespace {

void unshuffle_chunk(const BitshuffleOptions& options, std::span<const std::byte> chunk,
                     std::byte* plain) {
  const std::size_t width = options.element_bytes;
  const std::size_t usual = std::max<std::size_t>(8192 / width / 8 * 8, 128);
  const std::size_t block = options.block_elements > 0 ? options.block_elements : usual;
  const std::size_t shuffled = chunk.size() / width / 8 * 8;
  for (std::size_t done = 0; done < shuffled; done += block) {
    unshuffle_bits(&chunk[done * width], std::min(block, shuffled - done), width,
                   plain + done * width);
  }
  const auto tail = chunk.subspan(shuffled * width);
  std::memcpy(plain + shuffled * width, tail.data(), tail.size());
}

// Returns the size of the new buffer, or 0 for a failure.
std::size_t decode_chunk(unsigned flags, std::size_t value_count, const unsigned* values,
                         std::size_t bytes, std::size_t* capacity, void** buffer) {
  const BitshuffleOptions options({values, value_count});
  if (!(flags & H5Z_FLAG_REVERSE) || options.element_bytes == 0 ||
      options.block_elements % 8 != 0 || !(options.is_plain || options.is_lz4 || options.is_zstd)) {
    return 0;
  }
  try {
    constexpr std::size_t best_ratio = 1 << 15;
    const std::span chunk(static_cast<const std::byte*>(*buffer), bytes);
    const std::size_t size = options.is_plain ? bytes : BitshuffleHeader("", chunk).plain_bytes;
    if (size == 0 || size / best_ratio > bytes) return 0;
    std::unique_ptr<void, herr_t (*)(void*)> plain(H5allocate_memory(size, false), H5free_memory);
    if (!plain) return 0;
    const std::span destination(static_cast<std::byte*>(plain.get()), size);
    if (options.is_plain) {
      unshuffle_chunk(options, chunk, destination.data());
    } else if (decode_bitshuffle(options.codec(), "", chunk, options.element_bytes, destination) !=
               bytes) {
      // HDF5 trusts the size, so one that leaves data over must not reach it.
      return 0;
    }
    H5free_memory(*buffer);
    *buffer = plain.release();
    return *capacity = size;
  } catch (const std::exception&) {
    return 0;
  }
}

}  // namespace

BitshuffleOptions::BitshuffleOptions(std::span<const unsigned> values)
    : element_bytes(values.size() > 2 ? values[2] : 0),
      block_elements(values.size() > 3 ? values[3] : 0),
      is_plain(values.size() <= 4 || values[4] == 0),
      is_lz4(values.size() > 4 && values[4] == 2),
      is_zstd(values.size() > 4 && values[4] == 3) {}

void prepare_filters(std::int64_t dataset) {
  const Hdf5Handle creation(H5Dget_create_plist(dataset), "read a dataset's properties");
  const auto filters = filters_of(creation.get());
  if (H5Pget_layout(creation.get()) != H5D_VIRTUAL &&
      std::ranges::find(filters, bitshuffle_filter, &Hdf5Filter::id) == filters.end()) {
    return;
  }
  const H5Z_class2_t decoder{.version = H5Z_CLASS_T_VERS,
                             .id = bitshuffle_filter,
                             .encoder_present = 0,
                             .decoder_present = 1,
                             .name = "bitshuffle",
                             .filter = decode_chunk};
  H5Zregister(&decoder);
}

}  // namespace beamcl
