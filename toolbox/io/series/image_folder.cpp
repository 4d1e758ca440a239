#include "io/series/image_folder.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace beamcl {
namespace {

namespace fs = std::filesystem;

// Looks past .gz.
bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  const bool packed = lower_case(file.extension().string()) == ".gz";
  const std::string own = lower_case((packed ? file.stem() : file).extension().string());
  return std::ranges::find(extensions, own) != extensions.end();
}

// Sorts as the name would if its numbers were all of one length.
std::string natural_key(const std::string& name) {
  std::string key;
  for (std::size_t i = 0; i < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", i), name.size());
    if (end == i) {
      key += name[i++];
      continue;
    }
    while (i + 1 < end && name[i] == '0') ++i;
    key.append({'0', static_cast<char>(end - i)}).append(name, i, end - i);
    i = end;
  }
  return key;
}

}  // namespace

bool has_hdf5_name(const fs::path& file) {
  return has_extension(file, {".h5", ".hdf5", ".hdf", ".nxs", ".nx", ".cxi"});
}

bool has_image_name(const fs::path& file) {
  return has_hdf5_name(file) || file.extension().string().starts_with(".mar") ||
         has_extension(file, {".edf", ".tif", ".tiff", ".cbf", ".npy", ".img", ".sfrm", ".gfrm",
                              ".spe", ".ge", ".ge1", ".ge2", ".ge3", ".ge4", ".ge5", ".mib"});
}

std::vector<fs::path> list_possible_images(const fs::path& folder) {
  std::vector<std::pair<std::string, std::string>> names;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string name = entry->path().filename().string();
    std::error_code ignored;
    if (name.starts_with('.') || name.ends_with('~') || entry->is_directory(ignored) ||
        has_extension(name, {".msk", ".mask", ".poni", ".dat", ".png", ".txt", ".tar", ".tmp",
                             ".part", ".xml", ".hdr"})) {
      continue;
    }
    names.emplace_back(natural_key(name), name);
  }
  if (failure) fail<FileError>("{}: {}", folder.string(), failure.message());
  std::sort(names.begin(), names.end());
  std::vector<fs::path> files;
  files.reserve(names.size());
  for (const auto& [key, name] : names) files.push_back(folder / name);
  return files;
}

}  // namespace beamcl
