// HDF5 runs one call at a time, so frames are read and unpacked outside it wherever they can be.
#include "io/hdf5/hdf5_frames.hpp"

#include <climits>
#include <optional>

#include "base/elements.hpp"
#include "base/frames/frame_source.hpp"
#include "base/text.hpp"
#include "io/files/kept_open.hpp"
#include "io/hdf5/bitshuffle.hpp"
#include "io/hdf5/hdf5_box_reader.hpp"
#include "io/hdf5/hdf5_handle.hpp"

namespace beamcl {
namespace {

// How a frame is stored. The library reads the `other` ones.
enum class Storage { other, contiguous, plain_chunk, deflate, shuffle_deflate, bitshuffle_lz4 };

Storage chunk_storage(hid_t creation, std::size_t element_size) {
  const std::vector<Hdf5Filter> filters = filters_of(creation);
  if (filters.empty()) return Storage::plain_chunk;
  if (filters.size() == 1 && filters[0].id == bitshuffle_filter) {
    const BitshuffleOptions options(filters[0].values);
    if (options.is_lz4 && options.element_bytes == element_size) return Storage::bitshuffle_lz4;
  }
  if (filters.back().id != H5Z_FILTER_DEFLATE) return Storage::other;
  if (filters.size() == 1) return Storage::deflate;
  const bool shuffled = filters.size() == 2 && filters[0].id == H5Z_FILTER_SHUFFLE;
  return shuffled ? Storage::shuffle_deflate : Storage::other;
}

struct Chunk {
  std::size_t bytes = 0;
  // Without it, the library fetches the chunk.
  std::optional<std::size_t> address;
  bool skips_filters = false;
};

struct OpenDataset {
  OpenDataset() = default;
  OpenDataset(const OpenDataset&) = delete;
  OpenDataset& operator=(const OpenDataset&) = delete;
  ~OpenDataset() {
    const Hdf5Lock lock;
    reader.reset();
    handle.reset();
  }

  std::optional<Hdf5Handle> handle;
  std::optional<BoxReader> reader;
  std::mutex chunks_mutex;
  std::map<std::size_t, Chunk> chunks;
};

class FrameReader {
 public:
  FrameReader(const Dataset& dataset, const ImageStack& stack)
      : file_(dataset.file().name()),
        path_(dataset.path()),
        raw_(dataset.holding_file()),
        lengths_(dataset.shape().begin(), dataset.shape().end()),
        frame_lengths_(lengths_.size(), 1),
        dtype_(stack.dtype),
        bytes_(stack.frame_bytes()) {
    std::copy(stack.shape.begin(), stack.shape.end(), frame_lengths_.end() - 2);
    const hid_t id = dataset.handle().get();
    const Hdf5Handle creation(H5Dget_create_plist(id), name());
    const Hdf5Handle type(H5Dget_type(id), name());
    const Hdf5Handle file(H5Iget_file_id(id), name());
    is_being_written_ = dataset.file().is_being_written();
    is_cut_ = !is_being_written_ && claimed_size(file.get()) > raw_.size();
    const bool native = H5Tequal(type.get(), memory_type(dtype_).get()) > 0;
    const H5D_layout_t layout = H5Pget_layout(creation.get());
    if (layout == H5D_CONTIGUOUS && H5Pget_external_count(creation.get()) == 0) {
      never_written_ = H5Dget_storage_size(id) == 0;
      address_ = H5Dget_offset(id);
      if (native && address_ != HADDR_UNDEF) storage_ = Storage::contiguous;
    }
    if (layout != H5D_CHUNKED) return;
    chunk_lengths_ = chunk_lengths(creation.get());
    if (chunk_lengths_.size() != lengths_.size() || std::ranges::count(chunk_lengths_, 0) > 0)
      fail<FileError>("{}: has empty chunks", name());
    if (!native || chunk_lengths_ != frame_lengths_) return;
    storage_ = chunk_storage(creation.get(), element_bytes(dtype_));
    if (!has_sound_addresses(file, id)) return;
    addressed_frames_ = is_cut_ ? stack.count : std::max<std::size_t>(256, bytes_ / 1024);
  }

  void read(std::size_t frame, void* pixels) const {
    if (storage_ == Storage::contiguous && !never_written_) {
      return raw_.read(address_ + frame * bytes_, bytes_, pixels);
    }
    if (storage_ == Storage::other || storage_ == Storage::contiguous ||
        !read_chunk(frame, {static_cast<std::byte*>(pixels), bytes_})) {
      read_through_library({frame, 1}, {0, height()}, pixels);
    }
  }

  // None where frames are unpacked whole, and outside the library.
  std::optional<FrameBlock> block() const {
    if (storage_ == Storage::plain_chunk || chunk_lengths_.empty()) return FrameBlock{};
    if (storage_ != Storage::other) return std::nullopt;
    return FrameBlock{rank() == 3 ? chunk_lengths_[0] : 1, chunk_lengths_[rank() - 2]};
  }

  // Up to block().frames frames.
  void read_band(Range frames, Range rows, void* pixels) const {
    std::optional<std::size_t> address;
    if (storage_ == Storage::contiguous && !never_written_)
      address = address_ + frames.first * bytes_;
    if (storage_ == Storage::plain_chunk) {
      if (const Chunk chunk = find_chunk(frames.first); chunk.bytes == bytes_)
        address = chunk.address;
    }
    if (!address) return read_through_library(frames, rows, pixels);
    const std::size_t row_bytes = bytes_ / height();
    raw_.read(*address + rows.first * row_bytes, rows.count * row_bytes, pixels);
  }

  void require_written(std::size_t frame) const { require_rows_written(frame, {0, height()}); }

  void require_rows_written(std::size_t frame, Range rows) const {
    require_whole_file();
    if (never_written_) fail<FileError>("{}: was never written", name());
    if (chunk_lengths_.empty()) return;
    const auto dataset = open();
    const Hdf5Lock lock;
    Hdf5Lengths corner = start_of(frame);
    const int down = rank() - 2;
    const int across = rank() - 1;
    corner[down] = rows.first;
    for (int axis = 0; axis < rank(); ++axis) corner[axis] -= corner[axis] % chunk_lengths_[axis];
    for (; corner[down] < rows.end(); corner[down] += chunk_lengths_[down]) {
      for (corner[across] = 0; corner[across] < lengths_[across];
           corner[across] += chunk_lengths_[across]) {
        stored_bytes(*dataset, corner);
      }
    }
  }

  std::size_t packed_bytes(std::size_t frame) const {
    if (storage_ != Storage::bitshuffle_lz4) return 0;
    const Chunk chunk = find_chunk(frame);
    // Without an address, the size is the only sign of a skipped filter.
    if (chunk.skips_filters || (!chunk.address && chunk.bytes == bytes_)) return 0;
    if (chunk.address) return has_usual_blocks(frame, chunk) ? chunk.bytes : 0;
    std::call_once(sampled_, [&] { usual_blocks_ = has_usual_blocks(frame, chunk); });
    return usual_blocks_ ? chunk.bytes : 0;
  }

  void read_packed(std::size_t frame, std::span<std::byte> packed,
                   std::span<std::uint32_t> offsets) const {
    const Chunk chunk = storage_ == Storage::bitshuffle_lz4 ? find_chunk(frame) : Chunk{};
    if (chunk.bytes == 0 || chunk.bytes > packed.size() || !fetch(frame, chunk, packed.data()) ||
        !has_usual_blocks(packed.first(chunk.bytes))) {
      fail<FileError>("{}: expected a bitshuffle-LZ4 chunk of at most {} bytes in blocks of {}",
                      name(), packed.size(), FrameSource::packed_block_bytes);
    }
    find_bitshuffle_blocks(name(), packed.first(chunk.bytes), element_bytes(dtype_), bytes_,
                           offsets);
  }

 private:
  std::string name() const { return file_ + "::" + path_; }
  std::size_t height() const { return lengths_[rank() - 2]; }
  int rank() const { return static_cast<int>(lengths_.size()); }

  // The library would read what is lost as zeros.
  void require_whole_file() const {
    if (is_cut_) fail<FileError>("{}: the file is cut short", raw_.name());
  }

  // Versions of HDF5 differ on whether a chunk's address counts the user block, and some mix up
  // the chunks of a dataset that grows along a later axis only.
  bool has_sound_addresses(const Hdf5Handle& file, hid_t dataset) const {
    const Hdf5Handle creation(H5Fget_create_plist(file.get()), name());
    hsize_t user_block = 0;
    check_hdf5(H5Pget_userblock(creation.get(), &user_block), name());
    Hdf5Lengths limits(lengths_.size());
    const Hdf5Handle space(H5Dget_space(dataset), name());
    check_hdf5(H5Sget_simple_extent_dims(space.get(), nullptr, limits.data()), name());
    return user_block == 0 &&
           (limits[0] == H5S_UNLIMITED || std::ranges::count(limits, H5S_UNLIMITED) != 1);
  }

  Hdf5Lengths start_of(std::size_t frame) const {
    Hdf5Lengths start(lengths_.size());
    for (int axis = rank() - 3; axis >= 0; --axis) {
      start[axis] = frame % lengths_[axis];
      frame /= lengths_[axis];
    }
    return start;
  }

  // Not under the HDF5 lock, since it may wait for a thread that needs it.
  std::shared_ptr<OpenDataset> open() const {
    return kept_.get([&] {
      const Hdf5Lock lock;
      const Hdf5Handle file_access = access_to_cut_files();
      const Hdf5Handle file(
          is_being_written_
              ? H5Fopen(file_.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, H5P_DEFAULT)
              : H5Fopen(file_.c_str(), H5F_ACC_RDONLY, file_access.get()),
          file_);
      const Hdf5Handle access = access_by_frames(chunk_lengths_);
      auto dataset = std::make_shared<OpenDataset>();
      dataset->handle.emplace(H5Dopen2(file.get(), path_.c_str(), access.get()), name());
      return dataset;
    });
  }

  std::size_t stored_bytes(const OpenDataset& dataset, const Hdf5Lengths& corner) const {
    std::size_t bytes = 0;
    try {
      bytes = stored_chunk_bytes(dataset.handle->get(), corner, name());
    } catch (const FileError&) {
      require_whole_file();
      throw;
    }
    if (bytes == 0) fail<FileError>("{}: the frame was never written", name());
    if (bytes > std::min<std::size_t>(raw_.size(), UINT_MAX)) {
      require_whole_file();
      fail<FileError>("{}: a chunk claims {} bytes in a file of {}", name(), bytes, raw_.size());
    }
    return bytes;
  }

  // The library finds an address by walking all the chunks before it, and a size directly. Far into
  // a dataset that walk would hold the lock for longer than its own copy of the chunk does.
  Chunk find_chunk(std::size_t frame) const {
    const auto dataset = open();
    {
      const std::lock_guard lock(dataset->chunks_mutex);
      const auto known = dataset->chunks.find(frame);
      if (known != dataset->chunks.end()) return known->second;
    }
    const Hdf5Lengths corner = start_of(frame);
    const Hdf5Lock library_lock;
    Chunk chunk{stored_bytes(*dataset, corner)};
    if (frame >= addressed_frames_) return chunk;
    unsigned skipped = 0;
    haddr_t address = HADDR_UNDEF;
    hsize_t bytes = 0;
    H5Dget_chunk_info_by_coord(dataset->handle->get(), corner.data(), &skipped, &address, &bytes);
    if (address != HADDR_UNDEF && bytes == chunk.bytes) chunk = {bytes, address, skipped != 0};
    const std::lock_guard lock(dataset->chunks_mutex);
    return dataset->chunks[frame] = chunk;
  }

  // Gives whether all the filters were applied to it.
  bool fetch(std::size_t frame, const Chunk& chunk, std::byte* destination) const {
    if (chunk.address) {
      raw_.read(*chunk.address, chunk.bytes, destination);
      return !chunk.skips_filters;
    }
    require_whole_file();
    const auto dataset = open();
    const Hdf5Lengths corner = start_of(frame);
    const Hdf5Lock lock;
    if (stored_bytes(*dataset, corner) != chunk.bytes) fail<FileError>("{}: has changed", name());
    return read_stored_chunk(dataset->handle->get(), corner, {destination, chunk.bytes},
                             name() + ": cannot read") == 0;
  }

  bool has_usual_blocks(std::span<const std::byte> packed) const {
    const BitshuffleHeader header(name(), packed);
    return header.plain_bytes == bytes_ && header.block_bytes == FrameSource::packed_block_bytes;
  }

  bool has_usual_blocks(std::size_t frame, Chunk chunk) const {
    if (chunk.address) chunk.bytes = std::min(chunk.bytes, BitshuffleHeader::bytes);
    std::vector<std::byte> start(chunk.bytes);
    return fetch(frame, chunk, start.data()) && has_usual_blocks(start);
  }

  // Gives false if the library must do it.
  bool read_chunk(std::size_t frame, std::span<std::byte> pixels) const {
    const Chunk chunk = find_chunk(frame);
    if (storage_ == Storage::plain_chunk) {
      if (chunk.bytes == bytes_) return fetch(frame, chunk, pixels.data());
      fail<FileError>("{}: the chunk has {} bytes; expected {}", name(), chunk.bytes, bytes_);
    }
    const std::unique_ptr<std::byte[]> buffer(new std::byte[chunk.bytes]);
    if (!fetch(frame, chunk, buffer.get())) return false;
    const std::span packed(buffer.get(), chunk.bytes);
    const std::size_t width = element_bytes(dtype_);
    if (storage_ == Storage::bitshuffle_lz4) {
      decode_bitshuffle(BlockCodec::lz4, name(), packed, width, pixels);
      return true;
    }
    std::vector<std::byte> planes(storage_ == Storage::shuffle_deflate ? bytes_ : 0);
    if (!inflate_exactly(packed, planes.empty() ? pixels : planes)) {
      fail<FileError>("{}: the compressed chunk is damaged", name());
    }
    const std::size_t count = planes.size() / width;
    for (std::size_t byte = 0; byte < width; ++byte) {
      for (std::size_t i = 0; i < count; ++i) pixels[i * width + byte] = planes[byte * count + i];
    }
    return true;
  }

  // The frames lie in two layers of chunks at most.
  void read_through_library(Range frames, Range rows, void* pixels) const {
    require_rows_written(frames.first, rows);
    if (frames.count > 1) require_rows_written(frames.end() - 1, rows);
    Hdf5Lengths start = start_of(frames.first);
    Hdf5Lengths counts = frame_lengths_;
    if (rank() == 3) counts[0] = frames.count;
    start[rank() - 2] = rows.first;
    counts[rank() - 2] = rows.count;
    const auto dataset = open();
    const Hdf5Lock lock;
    if (!dataset->reader)
      dataset->reader.emplace(*dataset->handle, name() + ": cannot read; the file may be damaged");
    dataset->reader->read(start, counts, memory_type(dtype_).get(), pixels);
  }

  std::string file_;
  std::string path_;
  InputFile raw_;
  Hdf5Lengths lengths_;
  Hdf5Lengths frame_lengths_;
  Hdf5Lengths chunk_lengths_;
  DType dtype_;
  std::size_t bytes_;
  Storage storage_ = Storage::other;
  bool is_cut_ = false;
  bool never_written_ = false;
  haddr_t address_ = HADDR_UNDEF;
  bool is_being_written_ = false;
  std::size_t addressed_frames_ = 0;
  mutable std::once_flag sampled_;
  mutable bool usual_blocks_ = false;
  KeptOpen<OpenDataset, 16> kept_;
};

}  // namespace

DatasetFrames stored_frames(const Dataset& dataset, FileSet& linked) {
  const Shape& shape = dataset.shape();
  if (shape.size() < 2) {
    fail<DataError>("{}: has the shape {}; expected an image or a stack", dataset.name(),
                    shape_text(shape));
  }
  linked.insert(dataset.holding_file());
  dataset.require_decodable();
  DatasetFrames frames{make_stack(dataset.name(), element_count({shape.begin(), shape.end() - 2}),
                                  {shape.end() - 2, shape.end()}, dataset.dtype())};
  frames.scan_shape.assign(shape.begin(), shape.end() - 2);
  frames.dataset = dataset.path();
  const auto reader = std::make_shared<const FrameReader>(dataset, frames);
  frames.read = std::bind_front(&FrameReader::read, reader);
  frames.packed_bytes = std::bind_front(&FrameReader::packed_bytes, reader);
  frames.read_packed = std::bind_front(&FrameReader::read_packed, reader);
  frames.require_written = std::bind_front(&FrameReader::require_written, reader);
  if (const auto block = reader->block()) {
    frames.block = *block;
    frames.read_band = std::bind_front(&FrameReader::read_band, reader);
  }
  return frames;
}

}  // namespace beamcl
