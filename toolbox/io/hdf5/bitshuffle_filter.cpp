#include "io/hdf5/bitshuffle_filter.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "beamcl/error.hpp"
#include "io/hdf5/hdf5_handle.hpp"

namespace beamcl {
namespace {

// HDF5 leaves the numbers from 32768 on to private use.
constexpr H5Z_filter_t private_filter = 52008;
constexpr std::size_t most_copied_bytes = 128 << 20;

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

bool BitshuffleTwin::is_needed_for(hid_t creation) {
  return std::ranges::count(filters_of(creation), bitshuffle_filter, &Hdf5Filter::id) > 0;
}

BitshuffleTwin::BitshuffleTwin(const Hdf5Handle& dataset, std::string failure)
    : dataset_(dataset),
      failure_(std::move(failure)),
      chunk_(chunk_lengths(Hdf5Handle(H5Dget_create_plist(dataset.get()), failure_).get())) {
  if (chunk_.empty() || std::ranges::count(chunk_, 0) > 0) throw FileError(failure_);
  // Without a claim to encode, no dataset could be made with it.
  const H5Z_class2_t decoder{.version = H5Z_CLASS_T_VERS,
                             .id = private_filter,
                             .encoder_present = 1,
                             .decoder_present = 1,
                             .name = "beamcl's bitshuffle decoder",
                             .filter = decode_chunk};
  check_hdf5(H5Zregister(&decoder), failure_);
}

Hdf5Handle BitshuffleTwin::make_empty_twin() const {
  static std::atomic<std::size_t> files = 0;
  const Hdf5Handle in_memory(H5Pcreate(H5P_FILE_ACCESS), failure_);
  check_hdf5(H5Pset_fapl_core(in_memory.get(), 1 << 20, false), failure_);
  const std::string name = "beamcl's twin " + std::to_string(files++);
  const Hdf5Handle file(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, in_memory.get()),
                        failure_);

  const Hdf5Handle creation(H5Dget_create_plist(dataset_.get()), failure_);
  const std::vector<Hdf5Filter> filters = filters_of(creation.get());
  check_hdf5(H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_INCR), failure_);
  check_hdf5(H5Premove_filter(creation.get(), H5Z_FILTER_ALL), failure_);
  for (const auto& [id, label, values] : filters) {
    check_hdf5(H5Pset_filter(creation.get(), id == bitshuffle_filter ? private_filter : id,
                             H5Z_FLAG_OPTIONAL, values.size(), values.data()),
               failure_);
  }
  const Hdf5Handle stored_type(H5Dget_type(dataset_.get()), failure_);
  const Hdf5Handle type(H5Tcopy(stored_type.get()), failure_);
  const Hdf5Handle space(H5Dget_space(dataset_.get()), failure_);
  return {H5Dcreate2(file.get(), "twin", type.get(), space.get(), H5P_DEFAULT, creation.get(),
                     access_by_frames(chunk_).get()),
          failure_};
}

void BitshuffleTwin::reopen_twin() {
  const Hdf5Handle file(H5Iget_file_id(twin_->get()), failure_);
  twin_.reset();
  twin_.emplace(H5Dopen2(file.get(), "twin", access_by_frames(chunk_).get()), failure_);
}

void BitshuffleTwin::copy_chunk(const Hdf5Lengths& corner) {
  if (copied_.contains(corner)) return;
  const Hdf5Handle file(H5Iget_file_id(dataset_.get()), failure_);
  hsize_t file_bytes = 0;
  check_hdf5(H5Fget_filesize(file.get(), &file_bytes), failure_);
  const std::size_t bytes = stored_chunk_bytes(dataset_.get(), corner, failure_);
  if (bytes > file_bytes) throw FileError(failure_ + ": a chunk claims more than the file holds");
  if (bytes == 0) return;
  const std::unique_ptr<std::byte[]> packed(new std::byte[bytes]);
  const std::uint32_t skipped =
      read_stored_chunk(dataset_.get(), corner, {packed.get(), bytes}, failure_);
  check_hdf5(H5Dwrite_chunk(twin_->get(), H5P_DEFAULT, skipped, corner.data(), bytes, packed.get()),
             failure_);
  // HDF5 1.10 forgets that the last chunk skipped a filter until the dataset is opened again.
  if (skipped != 0) reopen_twin();
  copied_.insert(corner);
  copied_bytes_ += bytes;
}

void BitshuffleTwin::read(hid_t type, hid_t memory, hid_t selection, void* target) {
  if (!twin_ || copied_bytes_ > most_copied_bytes) {
    twin_.emplace(make_empty_twin());
    copied_.clear();
    copied_bytes_ = 0;
  }
  Hdf5Lengths first(chunk_.size());
  Hdf5Lengths last(chunk_.size());
  check_hdf5(H5Sget_select_bounds(selection, first.data(), last.data()), failure_);
  for (std::size_t axis = 0; axis < first.size(); ++axis) first[axis] -= first[axis] % chunk_[axis];
  for (Hdf5Lengths corner = first; corner[0] <= last[0];) {
    copy_chunk(corner);
    std::size_t axis = corner.size() - 1;
    for (; (corner[axis] += chunk_[axis]) > last[axis] && axis > 0; --axis)
      corner[axis] = first[axis];
  }
  check_hdf5(H5Dread(twin_->get(), type, memory, selection, H5P_DEFAULT, target), failure_);
}

}  // namespace beamcl
