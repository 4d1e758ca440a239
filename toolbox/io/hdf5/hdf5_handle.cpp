#include "io/hdf5/hdf5_handle.hpp"

#include <utility>

#include <array>

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {

Hdf5Handle::Hdf5Handle(hid_t id, const std::string& failure) : id_(id) {
  if (id < 0) check_hdf5(-1, failure);
}

Hdf5Handle::Hdf5Handle(const Hdf5Handle& other) : id_(other.id_) {
  const std::lock_guard lock(hdf5_mutex());
  H5Iinc_ref(id_);
}

Hdf5Handle::~Hdf5Handle() {
  const std::lock_guard lock(hdf5_mutex());
  if (id_ >= 0) H5Idec_ref(id_);
}

void Hdf5Handle::close(const std::string& failure) {
  check_hdf5(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), failure);
}

void silence_hdf5() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::recursive_mutex& hdf5_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

std::string hdf5_reason() {
  std::string reason = "unknown error";
  const auto keep = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &reason);
  reason = joined(split(reason, "\n"), " ");
  // h5py's libver="latest" gives compressed and complex datasets in the forms of HDF5 2.
  if (H5_VERS_MAJOR < 2 && lower_case(reason).find("bad version number") != std::string::npos) {
    reason += fmt::format(
        "; unless it is damaged, the file needs HDF5 2.0 or later, and this beamcl has {}.{}. Use "
        "beamcl's wheel or conda package, or write the file with libver=\"v110\"",
        H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  return reason;
}

void check_hdf5(herr_t status, const std::string& failure) {
  if (status < 0) fail<FileError>("{}: {}", failure, hdf5_reason());
}

Hdf5Handle memory_type(DType dtype, const std::string& real, const std::string& imaginary) {
  const std::array natives{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,   H5T_NATIVE_UINT16,
                           H5T_NATIVE_INT16,  H5T_NATIVE_UINT32, H5T_NATIVE_INT32,
                           H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT,
                           H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  const hid_t native = natives.at(static_cast<std::size_t>(dtype));
  const std::string failure = "cannot make an HDF5 type";
  if (!is_complex(dtype)) return {H5Tcopy(native), failure};
  Hdf5Handle pair(H5Tcreate(H5T_COMPOUND, element_bytes(dtype)), failure);
  check_hdf5(H5Tinsert(pair.get(), real.c_str(), 0, native), failure);
  check_hdf5(H5Tinsert(pair.get(), imaginary.c_str(), element_bytes(dtype) / 2, native), failure);
  return pair;
}

Hdf5Handle access_to_cut_files() {
  Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), "cannot make HDF5 properties");
  // The library has this property for its repair tool, and no function to set it.
  constexpr const char* property = "skip_eof_check";
  hbool_t skip = true;
  if (H5Pexist(access.get(), property) > 0) H5Pset(access.get(), property, &skip);
  return access;
}

std::size_t claimed_size(hid_t file) {
  haddr_t end = 0;
  return H5Fget_eoa(file, &end) < 0 ? 0 : end;
}

Hdf5Lengths chunk_lengths(hid_t creation) {
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  Hdf5Lengths lengths(H5S_MAX_RANK);
  lengths.resize(std::max(H5Pget_chunk(creation, H5S_MAX_RANK, lengths.data()), 0));
  return lengths;
}

Hdf5Handle access_by_frames(const Hdf5Lengths& chunk) {
  const std::string failure = "cannot make HDF5 properties";
  Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS), failure);
  if (chunk.size() > 2 && element_count({chunk.begin(), chunk.end() - 2}) > 1)
    check_hdf5(H5Pset_chunk_cache(access.get(), 10007, 256 << 20, 1), failure);
  return access;
}

std::size_t stored_chunk_bytes(hid_t dataset, const Hdf5Lengths& corner, const std::string& name) {
  hsize_t bytes = 0;
  if (H5Dget_chunk_storage_size(dataset, corner.data(), &bytes) >= 0) return bytes;
  const std::string reason = hdf5_reason();
  // The library would leak the messages if this thread ended with them.
  H5Eclear2(H5E_DEFAULT);
  if (reason.find("not allocated") != std::string::npos) return 0;
  fail<FileError>("{}: the index of chunks is damaged ({})", name, reason);
}

std::uint32_t read_stored_chunk(hid_t dataset, const Hdf5Lengths& corner,
                                std::span<std::byte> chunk, const std::string& failure) {
  std::uint32_t skipped = 0;
#if H5_VERS_MAJOR >= 2
  std::size_t bytes = chunk.size();
  check_hdf5(H5Dread_chunk2(dataset, H5P_DEFAULT, corner.data(), &skipped, chunk.data(), &bytes),
             failure);
  if (bytes != chunk.size()) throw FileError(failure + ": a chunk has changed its size");
#else
  check_hdf5(H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped, chunk.data()), failure);
#endif
  return skipped;
}

std::vector<Hdf5Filter> filters_of(hid_t creation) {
  std::vector<Hdf5Filter> filters;
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 64> label{};
    std::vector<unsigned> values(16);
    std::size_t count = values.size();
    const H5Z_filter_t id = H5Pget_filter2(creation, i, nullptr, &count, values.data(),
                                           label.size() - 1, label.data(), nullptr);
    values.resize(std::min(count, values.size()));
    filters.push_back({id, label.data(), values});
  }
  return filters;
}

std::pair<std::string, std::string> virtual_source(hid_t creation, std::size_t index) {
  return {get_name([&](char* text, std::size_t size) {
            return H5Pget_virtual_filename(creation, index, text, size);
          }),
          get_name([&](char* text, std::size_t size) {
            return H5Pget_virtual_dsetname(creation, index, text, size);
          })};
}

std::string with_block(const std::string& pattern, std::size_t block) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      text += pattern[i];
    } else {
      text += pattern[++i] == 'b' ? std::to_string(block) : "%";
    }
  }
  return text;
}

std::filesystem::path find_virtual_source(const std::filesystem::path& own,
                                          const std::string& source) {
  namespace fs = std::filesystem;
  if (source == ".") return own;
  const fs::path name = source;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(name);
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  for (std::string prefix : split(prefixes ? prefixes : "", ":")) {
    if (prefix.starts_with("${ORIGIN}")) prefix.replace(0, 9, fs::absolute(own).parent_path());
    places.push_back(prefix / relative);
  }
  std::error_code ignored;
  places.insert(places.end(), {own.parent_path() / relative, relative,
                               fs::canonical(own, ignored).parent_path() / relative});
  for (const fs::path& place : places) {
    if (fs::exists(place, ignored)) return place;
  }
  return own.parent_path() / name;
}

std::vector<std::string> path_steps(const std::string& path) {
  std::vector<std::string> steps;
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find('/', start), path.size());
    if (end > start) steps.push_back(path.substr(start, end - start));
    start = end + 1;
  }
  return steps;
}

}  // namespace beamcl
