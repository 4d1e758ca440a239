#include "io/hdf5/hdf5_reader.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <set>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/hdf5/hdf5_box_reader.hpp"
#include "io/hdf5/hdf5_filters.hpp"
#include "io/hdf5/hdf5_handle.hpp"
#include "io/series/array_file.hpp"

namespace beamcl {
namespace {

namespace fs = std::filesystem;

Hdf5Handle open_file(const fs::path& path, IfCut if_cut) {
  require_readable_file(path);
  const Hdf5Lock lock;
  if (H5Fis_hdf5(path.c_str()) == 0) fail<FileError>("{}: not an HDF5 file", path.string());
  const Hdf5Handle access = access_to_cut_files();
  const hid_t file =
      H5Fopen(path.c_str(), H5F_ACC_RDONLY, if_cut == IfCut::open ? access.get() : H5P_DEFAULT);
  if (file < 0 && if_cut == IfCut::follow) {
    const hid_t growing = H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, H5P_DEFAULT);
    if (growing >= 0) return {growing, path.string()};
  }
  if (file < 0) {
    const std::string reason = hdf5_reason();
    const bool in_use = reason.find("to lock") != std::string::npos ||
                        reason.find("already open") != std::string::npos;
    fail<FileError>("{}: the file is {} ({})", path.string(),
                    in_use ? "open for writing in another program" : "cut short or damaged",
                    reason);
  }
  Hdf5Handle handle(file, path.string());
  // One that a FrameSource has open is not checked again by the library.
  if (if_cut == IfCut::refuse && claimed_size(file) > fs::file_size(path)) {
    fail<FileError>("{}: the file is cut short", path.string());
  }
  return handle;
}

std::string link_target(hid_t file, const std::string& path) {
  H5L_info_t info{};
  if (H5Lget_info(file, path.c_str(), &info, H5P_DEFAULT) < 0 || info.type == H5L_TYPE_HARD)
    return "";
  std::string value(info.u.val_size, '\0');
  H5Lget_val(file, path.c_str(), value.data(), value.size(), H5P_DEFAULT);
  const char* other_file = nullptr;
  const char* object = value.c_str();
  if (info.type == H5L_TYPE_EXTERNAL) {
    H5Lunpack_elink_val(value.data(), value.size(), nullptr, &other_file, &object);
  }
  return other_file ? fmt::format("{}::{}", other_file, object) : object;
}

// `read` takes a memory type and a buffer.
template <class Reader>
std::vector<std::string> read_strings(const Hdf5Handle& type, const Hdf5Handle& space,
                                      hssize_t most, const Reader& read) {
  const hssize_t count = H5Sget_simple_extent_npoints(space.get());
  if (H5Tget_class(type.get()) != H5T_STRING || count < 1 || count > most) return {};
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type.get()) > 0) {
    std::vector<char*> stored(count);
    const bool is_read = read(type.get(), static_cast<void*>(stored.data())) >= 0;
    for (char* text : stored) {
      texts.emplace_back(is_read && text ? text : "");
      H5free_memory(text);
    }
  } else {
    const std::size_t size = H5Tget_size(type.get());
    std::string stored(count * size, '\0');
    read(type.get(), stored.data());
    for (std::size_t start = 0; start < stored.size(); start += size)
      texts.push_back(stored.substr(start, strnlen(&stored[start], size)));
  }
  return texts;
}

std::vector<std::string> each_on_one_line(std::vector<std::string> texts) {
  for (std::string& text : texts) text = joined(split(text, "\n"), " ");
  return texts;
}

std::vector<std::string> read_text_list(const Hdf5Handle& object, const std::string& attribute,
                                        hssize_t most, const std::string& name) {
  if (H5Aexists(object.get(), attribute.c_str()) <= 0) return {};
  const Hdf5Handle opened(H5Aopen(object.get(), attribute.c_str(), H5P_DEFAULT), name);
  const hid_t id = opened.get();
  return each_on_one_line(
      read_strings({H5Aget_type(id), name}, {H5Aget_space(id), name}, most,
                   [&](hid_t type, void* text) { return H5Aread(id, type, text); }));
}

std::string read_text_attribute(const Hdf5Handle& object, const std::string& attribute,
                                const std::string& name) {
  return joined(read_text_list(object, attribute, 1, name));
}

std::string member_name(const Hdf5Handle& type, unsigned index) {
  char* stored = H5Tget_member_name(type.get(), index);
  std::string name = stored ? stored : "";
  H5free_memory(stored);
  return name;
}

}  // namespace

struct Hdf5File::State {
  std::string name;
  Hdf5Handle handle;
  std::set<fs::path> files;
};

Hdf5File::Hdf5File(const fs::path& path, IfCut if_cut)
    : state_(new State{path.string(), open_file(path, if_cut), {path}}) {}

const std::string& Hdf5File::name() const {
  return state_->name;
}

bool Hdf5File::is_being_written() const {
  const Hdf5Lock lock;
  unsigned intent = 0;
  return H5Fget_intent(state_->handle.get(), &intent) >= 0 && (intent & H5F_ACC_SWMR_READ) != 0;
}

bool Hdf5File::has(const std::string& path) const {
  const Hdf5Lock lock;
  const hid_t file = state_->handle.get();
  std::string reached;
  for (const std::string& step : path_steps(path)) {
    if (!reached.empty()) {
      const Hdf5Handle parent(H5Oopen(file, reached.c_str(), H5P_DEFAULT), name() + "::" + reached);
      if (H5Iget_type(parent.get()) != H5I_GROUP) return false;
    }
    reached += "/" + step;
    const htri_t exists = H5Lexists(file, reached.c_str(), H5P_DEFAULT);
    check_hdf5(exists, fmt::format("{}: the file is damaged at {}", name(), reached));
    if (exists == 0) return false;
    if (H5Oexists_by_name(file, reached.c_str(), H5P_DEFAULT) > 0) continue;
    const std::string target = link_target(file, reached);
    if (target.empty()) fail<FileError>("{}: the file is damaged at {}", name(), reached);
    // A soft link may lead to another broken link, whose target says more.
    const std::string further = target.starts_with('/') ? link_target(file, target) : "";
    fail<FileError>("{}: {} links to {}, which is missing", name(), reached,
                    further.empty() ? target : further);
  }
  return true;
}

std::optional<Dataset> Hdf5File::find(const std::vector<std::string>& paths) const {
  const Hdf5Lock lock;
  for (const std::string& path : paths) {
    if (!has(path)) continue;
    const Hdf5Handle object(H5Oopen(state_->handle.get(), path.c_str(), H5P_DEFAULT),
                            fmt::format("cannot open {}::{}", name(), path));
    if (H5Iget_type(object.get()) == H5I_DATASET) return Dataset(*this, path, object);
  }
  return std::nullopt;
}

Dataset Hdf5File::dataset(const std::string& path) const {
  auto found = find({path});
  if (!found) fail<DataError>("{}: there is no dataset {}", name(), path);
  return *found;
}

std::vector<std::string> Hdf5File::children(const std::string& group) const {
  const Hdf5Lock lock;
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* child, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(child);
    return 0;
  };
  check_hdf5(H5Literate_by_name(state_->handle.get(), group.c_str(), H5_INDEX_NAME, H5_ITER_INC,
                                nullptr, collect, &names, H5P_DEFAULT),
             fmt::format("cannot list {}::{}", name(), group));
  return names;
}

std::vector<std::string> Hdf5File::all_datasets() const {
  const Hdf5Lock lock;
  std::vector<std::string> paths;
  const auto collect = [](hid_t, const char* path, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) {
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + path);
    }
    return 0;
  };
  check_hdf5(H5Lvisit(state_->handle.get(), H5_INDEX_NAME, H5_ITER_INC, collect, &paths),
             "cannot list " + name());
  std::erase_if(paths, [&](const std::string& path) { return !find({path}); });
  return paths;
}

Dataset Hdf5File::only_image() const {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> paths = all_datasets();
  std::erase_if(paths, [&](const auto& path) { return dataset(path).shape().size() < 2; });
  if (paths.empty()) fail<DataError>("{}: the file holds no image", name());
  if (paths.size() == 1) return dataset(paths[0]);
  if (paths.size() > most_named) {
    paths.resize(most_named);
    paths.emplace_back("...");
  }
  fail<DataError>("{0}: say which dataset, as {0}::/path; it has {1}", name(), joined(paths));
}

std::string Hdf5File::text_attribute(const std::string& path, const std::string& attribute) const {
  const Hdf5Lock lock;
  const std::string place = name() + "::" + path;
  const Hdf5Handle object(H5Oopen(state_->handle.get(), path.c_str(), H5P_DEFAULT), place);
  return read_text_attribute(object, attribute, place);
}

std::vector<std::string> Hdf5File::text_list(const std::string& path,
                                             const std::string& attribute) const {
  const Hdf5Lock lock;
  const std::string place = name() + "::" + path;
  const Hdf5Handle object(H5Oopen(state_->handle.get(), path.c_str(), H5P_DEFAULT), place);
  return read_text_list(object, attribute, H5S_MAX_RANK, place);
}

std::vector<double> Hdf5File::number_attribute(const std::string& path,
                                               const std::string& attribute) const {
  constexpr hssize_t most_numbers = 1 << 16;
  const Hdf5Lock lock;
  const std::string place = name() + "::" + path;
  const Hdf5Handle object(H5Oopen(state_->handle.get(), path.c_str(), H5P_DEFAULT), place);
  if (H5Aexists(object.get(), attribute.c_str()) <= 0) return {};
  const Hdf5Handle opened(H5Aopen(object.get(), attribute.c_str(), H5P_DEFAULT), place);
  const hssize_t count =
      H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(opened.get()), place).get());
  if (count <= 0 || count > most_numbers) return {};
  std::vector<double> numbers(count);
  if (H5Aread(opened.get(), H5T_NATIVE_DOUBLE, numbers.data()) < 0) return {};
  return numbers;
}

std::pair<fs::path, std::string> Hdf5File::external_target(const std::string& link) const {
  const Hdf5Lock lock;
  const std::string target = link_target(state_->handle.get(), link);
  const std::size_t mark = target.rfind("::");
  if (mark == std::string::npos) return {};
  return {fs::path(name()).parent_path() / target.substr(0, mark), target.substr(mark + 2)};
}

std::vector<fs::path> Hdf5File::linked_files() const {
  return {state_->files.begin(), state_->files.end()};
}

Dataset::Dataset(Hdf5File file, std::string path, const Hdf5Handle& handle)
    : file_(std::move(file)),
      path_(std::move(path)),
      handle_(std::make_shared<Hdf5Handle>(handle)) {
  const Hdf5Handle space(H5Dget_space(handle.get()), name());
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const int rank = H5Sget_simple_extent_dims(space.get(), lengths.data(), nullptr);
  check_hdf5(rank, name());
  shape_.assign(lengths.begin(), lengths.begin() + rank);
  if (H5Sget_simple_extent_type(space.get()) == H5S_NULL) shape_ = {0};
  file_.state_->files.insert(holding_file());
}

fs::path Dataset::holding_file() const {
  const Hdf5Lock lock;
  return get_name(
      [&](char* text, std::size_t size) { return H5Fget_name(handle_->get(), text, size); });
}

DType Dataset::dtype() const {
  const Hdf5Lock lock;
  const Hdf5Handle type(H5Dget_type(handle_->get()), name());
  const std::size_t bytes = H5Tget_size(type.get());
  const H5T_class_t kind = H5Tget_class(type.get());
  if (kind == H5T_FLOAT) return bytes <= 4 ? DType::float32 : DType::float64;
  if (kind == H5T_COMPOUND && H5Tget_nmembers(type.get()) == 2) {
    return bytes <= 8 ? DType::complex64 : DType::complex128;
  }
#if H5_VERS_MAJOR >= 2
  if (kind == H5T_COMPLEX) return bytes <= 8 ? DType::complex64 : DType::complex128;
#endif
  if (kind != H5T_INTEGER && kind != H5T_ENUM) fail<DataError>("{}: expected numbers", name());
  const bool is_signed = H5Tget_sign(type.get()) != H5T_SGN_NONE;
  if (bytes == 1) return is_signed ? DType::int8 : DType::uint8;
  if (bytes == 2) return is_signed ? DType::int16 : DType::uint16;
  if (bytes <= 4) return is_signed ? DType::int32 : DType::uint32;
  return is_signed ? DType::int64 : DType::uint64;
}

// The library reads a missing source of a virtual dataset as its fill value, without a word.
void Dataset::require_sources(const Hdf5Handle& creation) const {
  std::size_t count = 0;
  check_hdf5(H5Pget_virtual_count(creation.get(), &count), name());
  std::set<std::pair<std::string, std::string>> sources;
  for (std::size_t i = 0; i < count; ++i) sources.insert(virtual_source(creation.get(), i));
  for (const auto& [source, path] : sources) {
    // A numbered series simply ends at its first gap.
    if ((source + path).find("%b") != std::string::npos) continue;
    const fs::path found = find_virtual_source(holding_file(), source);
    if (!fs::exists(found) || !Hdf5File(found).has(path)) {
      fail<FileError>("{}: its source {}::{} is missing", name(), source, path);
    }
    file_.state_->files.insert(found);
    const Dataset stored = Hdf5File(found).dataset(path);
    stored.require_filters({H5Dget_create_plist(stored.handle_->get()), name()});
  }
}

void Dataset::require_readable() const {
  const Hdf5Handle creation(H5Dget_create_plist(handle_->get()), name());
  if (H5Pget_layout(creation.get()) == H5D_VIRTUAL) require_sources(creation);
  require_decodable();
}

void Dataset::require_decodable() const {
  const Hdf5Lock lock;
  const Hdf5Handle creation(H5Dget_create_plist(handle_->get()), name());
  require_filters(creation);
  for (int i = 0; i < H5Pget_external_count(creation.get()); ++i) {
    std::array<char, 4096> raw_file{};
    H5Pget_external(creation.get(), i, raw_file.size() - 1, raw_file.data(), nullptr, nullptr);
    file_.state_->files.insert(raw_file.data());
  }
}

void Dataset::require_filters(const Hdf5Handle& creation) const {
  for (const Hdf5Filter& filter : filters_of(creation.get())) {
    const BitshuffleOptions options(filter.values);
    if (filter.id == bitshuffle_filter) {
      if (options.is_plain || options.is_lz4 || options.is_zstd) continue;
      fail<FileError>("{}: its bitshuffle filter has an unknown compression", name());
    }
    if (find_filter(filter.id)) continue;
    fail<FileError>(
        "{}: needs the HDF5 filter {} ({}).\nInstall it (on Debian or Ubuntu, hdf5-filter-plugin "
        "has "
        "LZ4), or set HDF5_PLUGIN_PATH.",
        name(), filter.id, filter.label);
  }
}

void Dataset::read_rows(Range rows, DType dtype, void* destination) const {
  const Hdf5Lock lock;
  require_readable();
  const std::string failure = fmt::format("{}: cannot read; the file may be damaged", name());
  Hdf5Lengths start(shape_.size());
  Hdf5Lengths counts(shape_.begin(), shape_.end());
  if (!shape_.empty()) std::tie(start[0], counts[0]) = std::pair(rows.first, rows.count);

  const Hdf5Handle stored(H5Dget_type(handle_->get()), failure);
  std::array<std::string, 2> parts{"r", "i"};
  if (H5Tget_class(stored.get()) == H5T_COMPOUND) {
    parts = {member_name(stored, 0), member_name(stored, 1)};
    if (lower_case(parts[0]).starts_with('i')) std::swap(parts[0], parts[1]);
  }
  BoxReader(*handle_, failure)
      .read(start, counts, memory_type(dtype, parts[0], parts[1]).get(), destination);
}

Array Dataset::read() const {
  const DType type = dtype();
  Array array;
  try {
    array = Array(type, shape_);
  } catch (const DataError& error) {
    fail<DataError>("{}: {}", name(), error.what());
  }
  if (array.size() > 0) read_rows({0, shape_.empty() ? 1 : shape_[0]}, array.dtype(), array.data());
  return array;
}

double Dataset::read_number() const {
  const auto values = to_vector<double>(read());
  const auto differs = [&](double value) {
    return std::abs(value - values[0]) > 1e-3 * std::abs(values[0]);
  };
  if (values.empty() || std::any_of(values.begin(), values.end(), differs)) {
    fail<DataError>("{}: expected one number, found {} different ones", name(), values.size());
  }
  return values[0];
}

bool Dataset::holds_text() const {
  const Hdf5Lock lock;
  return H5Tget_class(Hdf5Handle(H5Dget_type(handle_->get()), name()).get()) == H5T_STRING;
}

std::vector<std::string> Dataset::read_texts(std::size_t most) const {
  const Hdf5Lock lock;
  const hid_t id = handle_->get();
  return read_strings({H5Dget_type(id), name()}, {H5Dget_space(id), name()},
                      static_cast<hssize_t>(most), [&](hid_t type, void* text) {
                        return H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text);
                      });
}

std::string Dataset::read_text() const {
  return joined(each_on_one_line(read_texts(1)));
}

std::vector<double> Dataset::number_attribute(const std::string& attribute) const {
  return file_.number_attribute(path_, attribute);
}

bool Dataset::is_same_as(const Dataset& other) const {
  const Hdf5Lock lock;
  const auto identity = [](const Dataset& dataset) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info{};
    check_hdf5(H5Oget_info3(dataset.handle().get(), &info, H5O_INFO_BASIC), dataset.name());
    return std::pair(info.fileno, std::bit_cast<std::array<char, sizeof info.token>>(info.token));
#else
    H5O_info_t info{};
    check_hdf5(H5Oget_info2(dataset.handle().get(), &info, H5O_INFO_BASIC), dataset.name());
    return std::pair(info.fileno, info.addr);
#endif
  };
  return identity(*this) == identity(other);
}

std::string Dataset::text_attribute(const std::string& attribute) const {
  const Hdf5Lock lock;
  return read_text_attribute(*handle_, attribute, name());
}

}  // namespace beamcl
