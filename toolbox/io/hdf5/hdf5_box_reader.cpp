#include "io/hdf5/hdf5_box_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

// Of one read through a twin, which holds its chunks a second time.
constexpr std::size_t bytes_at_once = 64 << 20;
constexpr int deepest_nesting = 8;

Hdf5Lengths lengths_of(const Hdf5Handle& space) {
  Hdf5Lengths lengths(H5S_MAX_RANK);
  lengths.resize(std::max(H5Sget_simple_extent_dims(space.get(), lengths.data(), nullptr), 0));
  return lengths;
}

// Along each axis, `count` blocks that are `stride` apart. One axis may have no end.
struct Hyperslab {
  // Empty unless the selection is one without an end.
  static std::optional<Hyperslab> endless(const Hdf5Handle& space) {
    if (H5Sget_select_type(space.get()) != H5S_SEL_HYPERSLABS ||
        H5Sis_regular_hyperslab(space.get()) <= 0)
      return std::nullopt;
    const Hdf5Lengths zeros(lengths_of(space).size());
    Hyperslab slab{zeros, zeros, zeros, zeros};
    H5Sget_regular_hyperslab(space.get(), slab.start.data(), slab.stride.data(), slab.count.data(),
                             slab.block.data());
    for (; slab.axis < zeros.size(); ++slab.axis) {
      if (std::max(slab.count[slab.axis], slab.block[slab.axis]) == H5S_UNLIMITED) return slab;
    }
    return std::nullopt;
  }

  // Where along the endless axis its first so many elements end.
  hsize_t end_after(hsize_t elements) const {
    for (std::size_t other = 0; other < count.size(); ++other) {
      if (other != axis) elements /= std::max<hsize_t>(count[other] * block[other], 1);
    }
    return start[axis] + elements / block[axis] * stride[axis] + elements % block[axis];
  }

  Hdf5Lengths start, stride, count, block;
  std::size_t axis = 0;
};

// The selection of `stored` in the extent of `space`, up to `ends`.
Hdf5Handle selection_in(const Hdf5Handle& space, const Hdf5Handle& stored, const Hdf5Lengths& ends,
                        const std::string& failure) {
  Hdf5Handle selection(H5Scopy(space.get()), failure);
  if (H5Sget_select_type(stored.get()) == H5S_SEL_ALL) return selection;
  if (lengths_of(stored).size() != ends.size()) throw FileError(failure + ": a mapping's rank");
  check_hdf5(H5Sselect_copy(selection.get(), stored.get()), failure);
  const Hdf5Lengths zeros(ends.size());
  const Hdf5Lengths ones(ends.size(), 1);
  if (Hyperslab::endless(stored)) {
    check_hdf5(H5Sselect_hyperslab(selection.get(), H5S_SELECT_AND, zeros.data(), nullptr,
                                   ones.data(), ends.data()),
               failure);
  }
  return selection;
}

}  // namespace

BoxReader::BoxReader(const Hdf5Handle& dataset, std::string failure, int depth)
    : dataset_(dataset),
      failure_(std::move(failure)),
      depth_(depth),
      creation_(H5Dget_create_plist(dataset.get()), failure_),
      space_(H5Dget_space(dataset.get()), failure_) {
  if (depth > deepest_nesting) throw FileError(failure_ + ": virtual datasets nest too deeply");
  if (H5Pget_layout(creation_.get()) == H5D_VIRTUAL) {
    list_mappings();
  } else if (BitshuffleTwin::is_needed_for(creation_.get())) {
    twin_.emplace(dataset_, failure_);
  }
}

void BoxReader::list_mappings() {
  std::size_t count = 0;
  check_hdf5(H5Pget_virtual_count(creation_.get(), &count), failure_);
  const Hdf5Lengths lengths = lengths_of(space_);
  for (std::size_t i = 0; i < count; ++i) {
    const auto [file, path] = virtual_source(creation_.get(), i);
    const Hdf5Handle in_virtual(H5Pget_virtual_vspace(creation_.get(), i), failure_);
    const Hdf5Handle in_source(H5Pget_virtual_srcspace(creation_.get(), i), failure_);
    auto slab = Hyperslab::endless(in_virtual);
    if (!slab || Hyperslab::endless(in_source)) {
      mappings_.push_back({with_block(file, 0), with_block(path, 0), in_virtual, in_source});
      continue;
    }
    auto& [start, stride, blocks, block, axis] = *slab;
    blocks[axis] = 1;
    for (std::size_t number = 0; start[axis] < lengths.at(axis) && stride[axis] > 0; ++number) {
      const Hdf5Handle one(H5Scopy(space_.get()), failure_);
      check_hdf5(H5Sselect_hyperslab(one.get(), H5S_SELECT_SET, start.data(), stride.data(),
                                     blocks.data(), block.data()),
                 failure_);
      mappings_.push_back({with_block(file, number), with_block(path, number), one, in_source});
      start[axis] += stride[axis];
    }
  }
}

std::shared_ptr<BoxReader> BoxReader::open_source(const Mapping& mapping) const {
  const Hdf5Handle own(H5Iget_file_id(dataset_.get()), failure_);
  const std::string own_name =
      get_name([&](char* text, std::size_t size) { return H5Fget_name(own.get(), text, size); });
  const std::filesystem::path found = find_virtual_source(own_name, mapping.file);
  if (std::error_code ignored; !std::filesystem::exists(found, ignored)) return nullptr;
  unsigned intent = 0;
  check_hdf5(H5Fget_intent(own.get(), &intent), failure_);
  const Hdf5Handle file(H5Fopen(found.c_str(), intent, H5P_DEFAULT), failure_);
  if (H5Oexists_by_name(file.get(), mapping.path.c_str(), H5P_DEFAULT) <= 0) return nullptr;
  return std::make_shared<BoxReader>(
      Hdf5Handle(H5Dopen2(file.get(), mapping.path.c_str(), H5P_DEFAULT), failure_), failure_,
      depth_ + 1);
}

void BoxReader::read(Hdf5Lengths start, Hdf5Lengths counts, hid_t type, void* target) {
  if (counts.empty()) return read_selection(type, H5S_ALL, H5S_ALL, target);
  if (std::ranges::count(counts, 0) > 0) return;
  const std::size_t row_bytes =
      element_count({counts.begin() + 1, counts.end()}) * H5Tget_size(type);
  const Hdf5Lengths chunk = chunk_lengths(creation_.get());
  const std::size_t step = !twin_ && mappings_.empty()
                               ? counts[0]
                               : round_up(ceil_div(bytes_at_once, row_bytes), twin_ ? chunk[0] : 1);
  for (const hsize_t end = start[0] + counts[0]; start[0] < end; start[0] += counts[0]) {
    counts[0] = std::min<hsize_t>(step, end - start[0]);
    const Hdf5Handle selection(H5Scopy(space_.get()), failure_);
    check_hdf5(H5Sselect_hyperslab(selection.get(), H5S_SELECT_SET, start.data(), nullptr,
                                   counts.data(), nullptr),
               failure_);
    const Hdf5Handle memory(
        H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr), failure_);
    read_selection(type, memory.get(), selection.get(), target);
    target = static_cast<char*>(target) + counts[0] * row_bytes;
  }
}

void BoxReader::read_selection(hid_t type, hid_t memory, hid_t selection, void* target) {
  if (twin_) return twin_->read(type, memory, selection, target);
  if (selection != H5S_ALL && !mappings_.empty() &&
      read_from_sources(type, memory, selection, target))
    return;
  check_hdf5(H5Dread(dataset_.get(), type, memory, selection, H5P_DEFAULT, target), failure_);
}

// False, with nothing read, if the library can do it without bitshuffle.
bool BoxReader::read_from_sources(hid_t type, hid_t memory, hid_t selection, void* target) {
  Hdf5Lengths first(H5S_MAX_RANK);
  Hdf5Lengths last(H5S_MAX_RANK);
  check_hdf5(H5Sget_select_bounds(selection, first.data(), last.data()), failure_);
  auto earlier = std::exchange(sources_, {});
  bool needs_decoder = false;
  for (std::size_t i = 0; i < mappings_.size(); ++i) {
    const Hdf5Handle covered =
        selection_in(space_, mappings_[i].in_virtual, lengths_of(space_), failure_);
    if (H5Sselect_intersect_block(covered.get(), first.data(), last.data()) == 0) continue;
    const auto source = earlier[i] ? earlier[i] : open_source(mappings_[i]);
    if (!source) continue;
    sources_[i] = source;
    needs_decoder |= source->twin_ || !source->mappings_.empty();
  }
  if (!needs_decoder) return false;

  // It stays zero where the dataset has none.
  std::array<std::byte, sizeof(std::complex<double>)> fill{};
  H5Pget_fill_value(creation_.get(), type, fill.data());
  check_hdf5(H5Dfill(fill.data(), type, target, type, memory), failure_);
  for (const auto& [i, source] : sources_)
    read_mapped(mappings_[i], *source, type, memory, selection, target);
  return true;
}

void BoxReader::read_mapped(const Mapping& mapping, BoxReader& source, hid_t type, hid_t memory,
                            hid_t selection, void* target) const {
  const Hdf5Handle in_source =
      selection_in(source.space_, mapping.in_source, lengths_of(source.space_), failure_);
  const hssize_t elements = H5Sget_select_npoints(in_source.get());
  if (elements <= 0) return;
  Hdf5Lengths ends = lengths_of(space_);
  if (const auto slab = Hyperslab::endless(mapping.in_virtual))
    ends[slab->axis] = slab->end_after(elements);
  const Hdf5Handle in_virtual = selection_in(space_, mapping.in_virtual, ends, failure_);
  if (H5Sget_select_npoints(in_virtual.get()) != elements)
    fail<FileError>("{}: its source {} has another size than is mapped", failure_, mapping.file);
  const Hdf5Handle from(
      H5Sselect_project_intersection(in_virtual.get(), in_source.get(), selection), failure_);
  const Hdf5Handle to(H5Sselect_project_intersection(selection, memory, in_virtual.get()),
                      failure_);
  if (H5Sget_select_npoints(from.get()) > 0)
    source.read_selection(type, to.get(), from.get(), target);
}

}  // namespace beamcl
