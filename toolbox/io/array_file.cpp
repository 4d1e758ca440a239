#include "array_file.hpp"

#include <cstring>
#include <fstream>

#include "npy.hpp"
#include "text.hpp"

namespace beamcl {
namespace {

Dataset only_image(const Hdf5File& file) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> paths = file.all_datasets();
  std::erase_if(paths, [&](const auto& path) { return file.dataset(path).shape().size() < 2; });
  if (paths.empty()) fail<DataError>("{}: the file holds no image", file.name());
  if (paths.size() == 1) return file.dataset(paths[0]);
  if (paths.size() > most_named) {
    paths.resize(most_named);
    paths.emplace_back("...");
  }
  fail<DataError>("{0}: say which dataset, as {0}::/path; it has {1}", file.name(), joined(paths));
}

}  // namespace

Location locate(const std::string& source) {
  const std::size_t mark = source.rfind("::");
  std::error_code ignored;
  if (mark == std::string::npos || std::filesystem::exists(source, ignored)) return {source, ""};
  return {source.substr(0, mark), "/" + joined(split(source.substr(mark + 2), "/"), "/")};
}

void require_readable_file(const std::filesystem::path& path) {
  if (!std::ifstream(path)) fail<FileError>("{}: {}", path.string(), std::strerror(errno));
  if (std::filesystem::is_directory(path)) fail<FileError>("{}: is a folder", path.string());
}

ArrayFile read_array_file(const std::string& source, const std::vector<std::string>& usual_paths) {
  const Location location = locate(source);
  if (is_npy(location.file) || location.file.extension() == ".npy") {
    if (!location.path.empty()) fail<UsageError>("{}: a .npy file has no datasets", source);
    return {read_npy(location.file), {location.file}};
  }
  const Hdf5File file(location.file);
  auto dataset = location.path.empty() ? file.find(usual_paths) : file.dataset(location.path);
  if (!dataset) dataset = only_image(file);
  return {dataset->read(), file.linked_files(), dataset};
}

}  // namespace beamcl
