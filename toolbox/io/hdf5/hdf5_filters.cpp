#include "io/hdf5/hdf5_filters.hpp"

#include <dlfcn.h>

#include <climits>
#include <filesystem>

extern "C" {
#include <lzf.h>
}

namespace beamcl {
namespace {

// h5py's, which has no plugin in any package of filters.
constexpr H5Z_filter_t lzf_filter = 32000;

// Returns the size of the new buffer, or 0 for a failure. The third value is a chunk's plain size.
std::size_t decode_lzf(unsigned flags, std::size_t value_count, const unsigned* values,
                       std::size_t bytes, std::size_t* capacity, void** buffer) {
  constexpr std::size_t best_ratio = 100;
  if (!(flags & H5Z_FLAG_REVERSE) || value_count < 3 || bytes == 0 || bytes > UINT_MAX ||
      values[2] / best_ratio > bytes) {
    return 0;
  }
  void* const plain = H5allocate_memory(values[2], false);
  if (!plain) return 0;
  if (lzf_decompress(*buffer, bytes, plain, values[2]) != values[2]) {
    H5free_memory(plain);
    return 0;
  }
  H5free_memory(*buffer);
  *buffer = plain;
  return *capacity = values[2];
}

void add_bundled_plugins() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(decode_lzf), &library) == 0) return;
  const auto folder = std::filesystem::path(library.dli_fname).parent_path() / "hdf5-filters";
  // First, since HDF5 gives up at a folder that does not exist.
  if (std::error_code ignored; is_directory(folder, ignored)) H5PLprepend(folder.c_str());
}

}  // namespace

bool find_filter(H5Z_filter_t filter) {
  if (H5Zfilter_avail(filter) > 0) return true;
  if (filter == lzf_filter) {
    const H5Z_class2_t decoder{.version = H5Z_CLASS_T_VERS,
                               .id = lzf_filter,
                               .decoder_present = 1,
                               .name = "lzf",
                               .filter = decode_lzf};
    return H5Zregister(&decoder) >= 0;
  }
  [[maybe_unused]] static const bool is_added = (add_bundled_plugins(), true);
  return H5Zfilter_avail(filter) > 0;
}

}  // namespace beamcl
