// The library reads a missing source of a virtual dataset as its fill value, without a word, and
// reads the others under its lock. So each frame is traced to its sources here.
#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "io/hdf5/hdf5_handle.hpp"

namespace beamcl {
namespace {

// The frames that a selection touches, in order.
struct Selection {
  std::vector<std::size_t> frames;
  bool whole_frames = true;
  // For a selection that repeats without end along its first axis.
  std::size_t frames_per_block = 0;
};

// Along one axis: `count` blocks, `stride` apart.
struct Slab {
  hsize_t start;
  hsize_t stride;
  hsize_t count;
  hsize_t block;
};

void add_frames(Selection& selection, const std::vector<Slab>& slabs, const Shape& shape) {
  std::vector<std::size_t> frames{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [start, stride, count, block] = slabs[axis];
    const hsize_t step = std::max(stride, block);
    if (axis + 2 >= shape.size()) {
      selection.whole_frames &=
          start == 0 && count * block == shape[axis] && (count == 1 || step == block);
      continue;
    }
    std::vector<std::size_t> longer;
    for (const std::size_t before : frames) {
      for (hsize_t i = 0; step > 0 && i < count && start + i * step < shape[axis]; ++i) {
        const hsize_t first = start + i * step;
        for (hsize_t j = 0; j < std::min<hsize_t>(block, shape[axis] - first); ++j) {
          longer.push_back(before * shape[axis] + first + j);
        }
      }
    }
    frames = std::move(longer);
    if (axis == 0 && count == H5S_UNLIMITED) selection.frames_per_block = block;
    if (axis > 0) selection.frames_per_block *= count * block;
  }
  selection.frames.insert(selection.frames.end(), frames.begin(), frames.end());
}

Selection selected_frames(const Hdf5Handle& space, const Shape& shape, const std::string& name) {
  const hid_t id = space.get();
  const std::size_t rank = shape.size();
  const H5S_sel_type kind = H5Sget_select_type(id);
  Selection selection;
  std::vector<Slab> slabs(rank);
  if (kind == H5S_SEL_NONE) return selection;
  if (kind == H5S_SEL_ALL) {
    for (std::size_t i = 0; i < rank; ++i) slabs[i] = {0, 1, 1, shape[i]};
    add_frames(selection, slabs, shape);
    return selection;
  }
  if (H5Sget_simple_extent_ndims(id) != static_cast<int>(rank)) {
    fail<FileError>("{}: is mapped with another rank than its {}", name, rank);
  }
  if (H5Sis_regular_hyperslab(id) > 0) {
    std::vector<hsize_t> all(4 * rank);
    check_hdf5(H5Sget_regular_hyperslab(id, &all[0], &all[rank], &all[2 * rank], &all[3 * rank]),
               name);
    for (std::size_t i = 0; i < rank; ++i) {
      slabs[i] = {all[i], all[rank + i], all[2 * rank + i], all[3 * rank + i]};
    }
    add_frames(selection, slabs, shape);
    return selection;
  }
  const hsize_t blocks = std::max<hssize_t>(H5Sget_select_hyper_nblocks(id), 0);
  std::vector<hsize_t> corners(2 * rank * blocks);
  check_hdf5(H5Sget_select_hyper_blocklist(id, 0, blocks, corners.data()), name);
  for (std::size_t at = 0; at < corners.size(); at += 2 * rank) {
    for (std::size_t i = 0; i < rank; ++i) {
      slabs[i] = {corners[at + i], 1, 1, corners[at + rank + i] + 1 - corners[at + i]};
    }
    add_frames(selection, slabs, shape);
  }
  const std::set<std::size_t> in_order(selection.frames.begin(), selection.frames.end());
  selection.frames.assign(in_order.begin(), in_order.end());
  return selection;
}

struct Source {
  std::string name;
  Shape dataset_shape;
  DatasetFrames frames;
  std::string fault;
};

// What one mapping gives to one frame.
struct Piece {
  static constexpr std::size_t unknown = SIZE_MAX;

  std::size_t frame;
  const Source* source;
  std::size_t source_frame;
  // Whether the source's frame can stand in for the virtual one.
  bool is_same;
};

class VirtualReader {
 public:
  VirtualReader(const Dataset& dataset, hid_t creation, FileSet& linked, int depth)
      : name_(dataset.name()), library_(stored_frames(dataset, linked)) {
    std::size_t count = 0;
    check_hdf5(H5Pget_virtual_count(creation, &count), name_);
    for (std::size_t i = 0; i < count; ++i) {
      const auto [file, path] = virtual_source(creation, i);
      const Selection own =
          selected_frames({H5Pget_virtual_vspace(creation, i), name_}, dataset.shape(), name_);
      const Hdf5Handle source_space(H5Pget_virtual_srcspace(creation, i), name_);
      const bool numbered = with_block(file + path, 0) != with_block(file + path, 1);
      const std::size_t total = own.frames.size();
      const std::size_t step = numbered && own.frames_per_block > 0 ? own.frames_per_block : total;
      for (std::size_t first = 0; first < total; first += step) {
        const Source& source = open_source(dataset, with_block(file, first / step),
                                           with_block(path, first / step), linked, depth);
        add_pieces(std::span(own.frames).subspan(first, std::min(step, total - first)),
                   own.whole_frames, source, source_space);
      }
    }
    std::ranges::stable_sort(pieces_, {}, &Piece::frame);
  }

  const DatasetFrames& layout() const { return library_; }

  void require_written(std::size_t frame) const {
    for (const Piece& piece : pieces_of(frame)) {
      if (piece.source_frame == Piece::unknown) continue;
      piece.source->frames.require_written(piece.source_frame);
    }
  }
  void read(std::size_t frame, void* pixels) const {
    const Piece& top = pieces_of(frame).back();
    if (top.is_same) return top.source->frames.read(top.source_frame, pixels);
    require_written(frame);
    library_.read(frame, pixels);
  }
  // None unless every frame is a source's own, and its rows can be read alone.
  std::optional<FrameBlock> block() const {
    FrameBlock largest;
    for (const Piece& piece : pieces_) {
      if (!piece.is_same || !piece.source->frames.read_band) return std::nullopt;
      largest.rows = std::max(largest.rows, piece.source->frames.block.rows);
    }
    return largest;
  }
  void read_band(Range frame, Range rows, void* pixels) const {
    const Piece& top = pieces_of(frame.first).back();
    top.source->frames.read_band({top.source_frame, 1}, rows, pixels);
  }
  std::size_t packed_bytes(std::size_t frame) const {
    const Piece& top = pieces_of(frame).back();
    return top.is_same ? top.source->frames.packed_bytes(top.source_frame) : 0;
  }
  void read_packed(std::size_t frame, std::span<std::byte> chunk,
                   std::span<std::uint32_t> offsets) const {
    const Piece& top = pieces_of(frame).back();
    if (!top.is_same) fail<FileError>("{}: the frame is not one chunk", name_);
    top.source->frames.read_packed(top.source_frame, chunk, offsets);
  }

 private:
  const Source& open_source(const Dataset& dataset, const std::string& file,
                            const std::string& path, FileSet& linked, int depth) {
    const auto [place, is_new] = sources_.try_emplace(file + "::" + path);
    Source& source = place->second;
    if (!is_new) return source;
    const std::filesystem::path found = find_virtual_source(dataset.holding_file(), file);
    source.name = found.string() + "::" + path;
    try {
      std::error_code ignored;
      if (!std::filesystem::exists(found, ignored)) throw FileError(source.name + " is missing");
      linked.insert(found);
      const Dataset stored = Hdf5File(found, IfCut::open).dataset(path);
      source.dataset_shape = stored.shape();
      source.frames = dataset_frames(stored, linked, depth + 1);
    } catch (const Error& error) {
      source.fault = error.what();
    }
    return source;
  }

  void add_pieces(std::span<const std::size_t> frames, bool whole_frames, const Source& source,
                  const Hdf5Handle& source_space) {
    const Selection taken = source.fault.empty()
                                ? selected_frames(source_space, source.dataset_shape, source.name)
                                : Selection{};
    const bool is_same = whole_frames && taken.whole_frames &&
                         source.frames.shape == library_.shape &&
                         source.frames.dtype == library_.dtype;
    // Frames pair off unless the mapping reshapes them. A source may also have stopped early.
    const bool pairs_off = is_same || taken.frames.size() <= frames.size();
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const std::size_t there = i < taken.frames.size() ? taken.frames[i] : source.frames.count;
      pieces_.push_back({frames[i], &source, pairs_off ? there : Piece::unknown, is_same});
    }
  }

  // Later pieces lie on top. Throws unless there are some, and their sources hold them.
  std::span<const Piece> pieces_of(std::size_t frame) const {
    const auto pieces = std::span(pieces_);
    const auto first = std::partition_point(
        pieces.begin(), pieces.end(), [&](const Piece& piece) { return piece.frame < frame; });
    auto end = first;
    for (; end != pieces.end() && end->frame == frame; ++end) {
      const Source& source = *end->source;
      if (!source.fault.empty()) fail<FileError>("{}: its source {}", name_, source.fault);
      if (end->source_frame != source.frames.count) continue;
      fail<FileError>("{}: its source {} ends after {} frames", name_, source.name,
                      source.frames.count);
    }
    if (first == end) fail<FileError>("{}: no source is mapped to the frame", name_);
    return {first, end};
  }

  std::string name_;
  DatasetFrames library_;
  std::map<std::string, Source> sources_;
  std::vector<Piece> pieces_;
};

}  // namespace

DatasetFrames dataset_frames(const Dataset& dataset, FileSet& linked, int depth) {
  constexpr int deepest = 4;
  const Hdf5Handle creation(H5Dget_create_plist(dataset.handle().get()), dataset.name());
  if (H5Pget_layout(creation.get()) != H5D_VIRTUAL) return stored_frames(dataset, linked);
  if (depth == deepest) {
    fail<FileError>("{}: virtual datasets nest more than {} deep", dataset.name(), deepest);
  }
  const auto reader = std::make_shared<const VirtualReader>(dataset, creation.get(), linked, depth);
  DatasetFrames frames = reader->layout();
  frames.read = std::bind_front(&VirtualReader::read, reader);
  frames.packed_bytes = std::bind_front(&VirtualReader::packed_bytes, reader);
  frames.read_packed = std::bind_front(&VirtualReader::read_packed, reader);
  frames.require_written = std::bind_front(&VirtualReader::require_written, reader);
  const auto block = reader->block();
  frames.block = block.value_or(FrameBlock{});
  frames.read_band = nullptr;
  if (block) frames.read_band = std::bind_front(&VirtualReader::read_band, reader);
  return frames;
}

}  // namespace beamcl
