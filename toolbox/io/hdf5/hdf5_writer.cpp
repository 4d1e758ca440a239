#include "io/hdf5/hdf5_writer.hpp"

#include <atomic>
#include <optional>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/files/output_file.hpp"
#include "io/hdf5/hdf5_handle.hpp"

namespace beamcl {
namespace {

const std::string failure = "cannot build an HDF5 file";
constexpr std::size_t least_direct_bytes = 1 << 20;

// Values in memory, as the library wants them described.
struct Content {
  Hdf5Handle type;
  Shape shape;
  const void* data;

  // An upper bound on what they take in the file.
  std::size_t bytes() const {
    const std::size_t count = element_count(shape);
    if (H5Tis_variable_str(type.get()) <= 0) return count * H5Tget_size(type.get());
    std::size_t sum = 0;
    for (const char* text : std::span(static_cast<const char* const*>(data), count)) {
      sum += 2 * std::string_view(text).size() + 64;
    }
    return sum;
  }

  Hdf5Handle space() const {
    const std::vector<hsize_t> lengths(shape.begin(), shape.end());
    return {H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr), failure};
  }
};

Hdf5Handle text_type() {
  Hdf5Handle type(H5Tcopy(H5T_C_S1), failure);
  check_hdf5(H5Tset_size(type.get(), H5T_VARIABLE), failure);
  check_hdf5(H5Tset_cset(type.get(), H5T_CSET_UTF8), failure);
  return type;
}

template <class Action>
void with_content(const Value& value, const Action& action) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    const char* characters = text->c_str();
    action(Content{text_type(), {}, &characters});
  } else if (const auto* real = std::get_if<double>(&value)) {
    action(Content{memory_type(DType::float64), {}, real});
  } else if (const auto* numbers = std::get_if<Numbers>(&value)) {
    action(Content{memory_type(DType::float64), {numbers->size()}, numbers->data()});
  } else if (std::holds_alternative<bool>(value)) {
    action(Content{memory_type(DType::uint8), {}, &std::get<bool>(value)});
  } else {
    action(Content{memory_type(DType::int64), {}, &std::get<std::int64_t>(value)});
  }
}

template <class Action>
void with_texts(const std::vector<std::string>& texts, const Action& action) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  action(Content{text_type(), {texts.size()}, pointers.data()});
}

// Whole rows, about 64 KiB of them, since the last chunk takes its full size however empty it is.
Shape chunk_shape(const Array& rows) {
  Shape shape = rows.shape();
  shape[0] = 1;
  for (std::size_t& length : shape) length = std::max<std::size_t>(length, 1);
  const std::size_t row_bytes = element_count(shape) * element_bytes(rows.dtype());
  shape[0] = std::clamp<std::size_t>((64 << 10) / row_bytes, 1, 1024);
  return shape;
}

}  // namespace

// Its members are called under the HDF5 lock.
struct Hdf5Writer::State {
  struct Growing {
    Hdf5Handle dataset;
    std::vector<hsize_t> lengths;
  };

  const Draft* draft = nullptr;
  std::string own_failure = failure;
  std::size_t reserved = 0;
  std::optional<Hdf5Handle> file;
  std::optional<Hdf5Handle> with_parents;
  std::map<std::string, Growing> growing;

  ~State() {
    const Hdf5Lock lock;
    release();
  }

  void release() {
    growing.clear();
    with_parents.reset();
    file.reset();
  }

  void create(const std::string& name, const Hdf5Handle& access) {
    file.emplace(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()), own_failure);
    with_parents.emplace(H5Pcreate(H5P_LINK_CREATE), own_failure);
    check_hdf5(H5Pset_create_intermediate_group(with_parents->get(), 1), own_failure);
  }

  std::size_t size() const {
    hsize_t bytes = 0;
    if (file) check_hdf5(H5Fget_filesize(file->get(), &bytes), own_failure);
    return bytes;
  }

  // The library cannot close a file once a write has failed. So a full disk is met here, before the
  // library takes on `bytes` more and their bookkeeping.
  void reserve(std::size_t bytes) { reserve_after(size(), bytes); }

  // Needs no lock.
  void reserve_after(std::size_t used, std::size_t bytes) {
    constexpr std::size_t bookkeeping = 256 << 10;
    const std::size_t needed = used + bytes + bytes / 16 + bookkeeping;
    if (!draft || needed <= reserved) return;
    draft->reserve(reserved, needed + bookkeeping - reserved);
    reserved = needed + bookkeeping;
  }

  hid_t file_with_room(std::size_t bytes = 0) {
    if (!file) fail<StateError>("{}: the file is closed", own_failure);
    reserve(bytes);
    return file->get();
  }

  void write_dataset(const std::string& path, const Content& content) {
    const hid_t root = file_with_room(content.bytes());
    Hdf5Handle dataset(H5Dcreate2(root, path.c_str(), content.type.get(), content.space().get(),
                                  with_parents->get(), H5P_DEFAULT, H5P_DEFAULT),
                       own_failure);
    check_hdf5(
        H5Dwrite(dataset.get(), content.type.get(), H5S_ALL, H5S_ALL, H5P_DEFAULT, content.data),
        own_failure);
    dataset.close(own_failure);
  }

  // Makes a dataset without its values, and gives their place in the file.
  std::size_t allocate_dataset(const std::string& path, const Content& content) {
    const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE), own_failure);
    check_hdf5(H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_EARLY), own_failure);
    check_hdf5(H5Pset_fill_time(creation.get(), H5D_FILL_TIME_NEVER), own_failure);
    Hdf5Handle dataset(
        H5Dcreate2(file_with_room(content.bytes()), path.c_str(), content.type.get(),
                   content.space().get(), with_parents->get(), creation.get(), H5P_DEFAULT),
        own_failure);
    const haddr_t offset = H5Dget_offset(dataset.get());
    check_hdf5(offset == HADDR_UNDEF ? -1 : 0, own_failure);
    dataset.close(own_failure);
    return offset;
  }

  void write_attribute(const std::string& path, const std::string& name, const Content& content) {
    const Hdf5Handle object(H5Oopen(file_with_room(content.bytes()), path.c_str(), H5P_DEFAULT),
                            own_failure);
    const Hdf5Handle attribute(H5Acreate2(object.get(), name.c_str(), content.type.get(),
                                          content.space().get(), H5P_DEFAULT, H5P_DEFAULT),
                               own_failure);
    check_hdf5(H5Awrite(attribute.get(), content.type.get(), content.data), own_failure);
  }

  void start_growing(const std::string& path, const Array& rows) {
    const hid_t root = file_with_room();
    const int rank = static_cast<int>(rows.shape().size());
    const Shape chunk = chunk_shape(rows);
    const std::vector<hsize_t> chunk_lengths(chunk.begin(), chunk.end());
    std::vector<hsize_t> lengths(rows.shape().begin(), rows.shape().end());
    std::vector<hsize_t> limits = chunk_lengths;
    lengths[0] = 0;
    limits[0] = H5S_UNLIMITED;
    const Hdf5Handle space(H5Screate_simple(rank, lengths.data(), limits.data()), own_failure);
    const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE), own_failure);
    check_hdf5(H5Pset_chunk(creation.get(), rank, chunk_lengths.data()), own_failure);
    // Without fill values and a cache, rows go to the file at once, into the room made for them.
    check_hdf5(H5Pset_fill_time(creation.get(), H5D_FILL_TIME_NEVER), own_failure);
    const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS), own_failure);
    check_hdf5(H5Pset_chunk_cache(access.get(), 1, 0, 1), own_failure);
    const Hdf5Handle type = memory_type(rows.dtype());
    const Hdf5Handle dataset(H5Dcreate2(root, path.c_str(), type.get(), space.get(),
                                        with_parents->get(), creation.get(), access.get()),
                             own_failure);
    growing.emplace(path, Growing{dataset, lengths});
  }

  void grow(const std::string& path, const Array& rows) {
    auto& [dataset, lengths] = growing.at(path);
    const std::vector<hsize_t> added(rows.shape().begin(), rows.shape().end());
    if (!std::equal(added.begin() + 1, added.end(), lengths.begin() + 1, lengths.end())) {
      fail<DataError>("{}: rows of shape {} do not fit {}, of shape {}", own_failure,
                      shape_text(rows.shape()), path, shape_text({lengths.begin(), lengths.end()}));
    }
    reserve(rows.bytes());
    lengths[0] += added[0];
    check_hdf5(H5Dset_extent(dataset.get(), lengths.data()), own_failure);
    write_rows(dataset, lengths[0] - added[0], rows);
  }

  void write_rows(const Hdf5Handle& dataset, std::size_t first, const Array& rows) const {
    if (rows.size() == 0) return;
    const std::vector<hsize_t> added(rows.shape().begin(), rows.shape().end());
    std::vector<hsize_t> start(added.size());
    start[0] = first;
    const Content content{memory_type(rows.dtype()), rows.shape(), rows.data()};
    const Hdf5Handle space(H5Dget_space(dataset.get()), own_failure);
    check_hdf5(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, start.data(), nullptr, added.data(),
                                   nullptr),
               own_failure);
    const Hdf5Handle memory = content.space();
    check_hdf5(H5Dwrite(dataset.get(), content.type.get(), memory.get(), space.get(), H5P_DEFAULT,
                        content.data),
               own_failure);
  }
};

void skip_hdf5_exit_cleanup() {
  H5dont_atexit();
}

Hdf5Writer::Hdf5Writer() : state_(std::make_shared<State>()) {
  // The library tells files in memory apart by name.
  static std::atomic<std::size_t> made = 0;
  const Hdf5Lock lock;
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), failure);
  check_hdf5(H5Pset_fapl_core(access.get(), 1 << 20, false), failure);
  state_->create("/beamcl in memory/" + std::to_string(made++), access);
}

Hdf5Writer::Hdf5Writer(const Draft& draft) : state_(std::make_shared<State>()) {
  const Hdf5Lock lock;
  state_->draft = &draft;
  state_->own_failure = draft.failure();
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), failure);
  // Nobody else knows the draft's name, and some file systems have no locks.
  check_hdf5(H5Pset_file_locking(access.get(), false, true), failure);
  state_->reserve(0);
  state_->create(draft.path().string(), access);
  // That emptied the file.
  state_->reserved = 0;
  state_->reserve(0);
}

void Hdf5Writer::write(const std::string& path, const Array& array, const std::string& units) {
  const auto locked = [](const auto& action) {
    const Hdf5Lock lock;
    return action();
  };
  const auto content = [&] {
    return Content{memory_type(array.dtype()), array.shape(), array.data()};
  };
  if (state_->draft && array.bytes() >= least_direct_bytes) {
    // Large values go past the library, whose lock would hold up a reader of live frames.
    state_->reserve_after(locked([&] { return state_->size(); }), array.bytes());
    state_->draft->overwrite(locked([&] { return state_->allocate_dataset(path, content()); }),
                             {static_cast<const char*>(array.data()), array.bytes()});
  } else {
    locked([&] { state_->write_dataset(path, content()); });
  }
  if (!units.empty()) set_attribute(path, "units", units);
}

void Hdf5Writer::write(const std::string& path, const Value& value, const std::string& units) {
  const Hdf5Lock lock;
  with_content(value, [&](const Content& content) { state_->write_dataset(path, content); });
  if (!units.empty()) set_attribute(path, "units", units);
}

void Hdf5Writer::write(const std::string& path, const std::vector<std::string>& texts) {
  const Hdf5Lock lock;
  with_texts(texts, [&](const Content& content) { state_->write_dataset(path, content); });
}

void Hdf5Writer::append(const std::string& path, const Array& rows, const std::string& units) {
  if (rows.shape().empty()) fail<DataError>("{}: {} needs an axis", state_->own_failure, path);
  const Hdf5Lock lock;
  if (!state_->growing.contains(path)) {
    state_->start_growing(path, rows);
    if (!units.empty()) set_attribute(path, "units", units);
  }
  state_->grow(path, rows);
}

void Hdf5Writer::replace_rows(const std::string& path, std::size_t first, const Array& rows) {
  const Hdf5Lock lock;
  const auto& [dataset, lengths] = state_->growing.at(path);
  state_->write_rows(dataset, first, rows);
}

void Hdf5Writer::link(const std::string& path, const std::string& target) {
  const Hdf5Lock lock;
  const hid_t root = state_->file_with_room();
  check_hdf5(
      H5Lcreate_soft(target.c_str(), root, path.c_str(), state_->with_parents->get(), H5P_DEFAULT),
      state_->own_failure);
}

void Hdf5Writer::add_view(const std::string& path, const std::string& target, const Shape& shape) {
  const Hdf5Lock lock;
  const std::string& own_failure = state_->own_failure;
  const hid_t root = state_->file_with_room();
  const auto& [source, lengths] = state_->growing.at(target);
  const auto space_of = [&](const std::vector<hsize_t>& axes) {
    return Hdf5Handle(H5Screate_simple(static_cast<int>(axes.size()), axes.data(), nullptr),
                      own_failure);
  };
  const Hdf5Handle space = space_of({shape.begin(), shape.end()});
  const Hdf5Handle type(H5Dget_type(source.get()), own_failure);
  const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE), own_failure);
  check_hdf5(
      H5Pset_virtual(creation.get(), space.get(), ".", target.c_str(), space_of(lengths).get()),
      own_failure);
  Hdf5Handle(H5Dcreate2(root, path.c_str(), type.get(), space.get(), state_->with_parents->get(),
                        creation.get(), H5P_DEFAULT),
             own_failure)
      .close(own_failure);
}

void Hdf5Writer::add_group(const std::string& path) {
  const Hdf5Lock lock;
  const hid_t root = state_->file_with_room();
  const Hdf5Handle group(
      H5Gcreate2(root, path.c_str(), state_->with_parents->get(), H5P_DEFAULT, H5P_DEFAULT),
      state_->own_failure);
}

void Hdf5Writer::set_attribute(const std::string& path, const std::string& name,
                               const Value& value) {
  const Hdf5Lock lock;
  with_content(value,
               [&](const Content& content) { state_->write_attribute(path, name, content); });
}

void Hdf5Writer::set_text_list(const std::string& path, const std::string& name,
                               const std::vector<std::string>& texts) {
  const Hdf5Lock lock;
  with_texts(texts, [&](const Content& content) { state_->write_attribute(path, name, content); });
}

std::string Hdf5Writer::bytes() const {
  const Hdf5Lock lock;
  const hid_t file = state_->file_with_room();
  check_hdf5(H5Fflush(file, H5F_SCOPE_GLOBAL), failure);
  const ssize_t size = H5Fget_file_image(file, nullptr, 0);
  check_hdf5(size < 0 ? -1 : 0, failure);
  std::string image(static_cast<std::size_t>(size), '\0');
  check_hdf5(H5Fget_file_image(file, image.data(), image.size()) < 0 ? -1 : 0, failure);
  return image;
}

void Hdf5Writer::close() {
  const Hdf5Lock lock;
  if (!state_->file) return;
  check_hdf5(H5Fflush(state_->file->get(), H5F_SCOPE_GLOBAL), state_->own_failure);
  for (auto& [name, growing] : state_->growing) growing.dataset.close(state_->own_failure);
  const std::size_t size = state_->size();
  state_->file->close(state_->own_failure);
  state_->release();
  if (!state_->draft) return;
  // Gives back the room that was not needed.
  std::error_code error;
  const std::filesystem::path& path = state_->draft->path();
  if (std::filesystem::file_size(path, error) > size)
    std::filesystem::resize_file(path, size, error);
  if (error) fail<FileError>("{}: {}", state_->own_failure, error.message());
}

}  // namespace beamcl
