#include "io/series/array_file.hpp"

#include <cstring>
#include <fstream>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/formats/cfl.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/npy.hpp"
#include "io/formats/npz.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "io/series/image_folder.hpp"
#include "io/series/series_arrays.hpp"

namespace beamcl {
namespace {

// An image as (rows, columns), and several as (frames, rows, columns).
Array read_all_frames(const std::string& name, const ImageStacks& stacks) {
  const ImageStack& first = stacks.front();
  std::size_t count = 0;
  for (const ImageStack& stack : stacks) {
    // A bad one gives its reason.
    if (stack.shape.empty()) stack.read(0, nullptr);
    if (stack.shape != first.shape || stack.dtype != first.dtype) {
      fail<DataError>("{}: frame {} is {} {}; expected {} {} like the first", name, count,
                      dtype_name(stack.dtype), shape_text(stack.shape), dtype_name(first.dtype),
                      shape_text(first.shape));
    }
    count += stack.count;
  }
  Array array(first.dtype, {count, first.shape[0], first.shape[1]});
  std::size_t next = 0;
  for (const ImageStack& stack : stacks) {
    for (std::size_t i = 0; i < stack.count; ++i) stack.read(i, slice(array, next++).data());
  }
  return count == 1 ? array.reshaped(first.shape) : array;
}

ArrayFile read_series(const std::string& source) {
  const ImageSeries series = open_images({source}, {});
  return {read_stack(stack_of(series)), series.files};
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
  if (const auto bart = find_cfl(source)) {
    const Array stored = read_cfl(*bart);
    return {with_axes_reversed(stored, stored.shape().size()), {bart->header, bart->values}};
  }
  const Location location = locate(source);
  if (std::error_code ignored; std::filesystem::is_directory(location.file, ignored)) {
    return read_series(source);
  }
  const InputFile input(location.file);
  const ImageFormat format = image_format(input);
  const bool is_unknown = format == ImageFormat::unknown;
  if (format == ImageFormat::npy || (is_unknown && location.file.extension() == ".npy")) {
    if (!location.path.empty()) fail<UsageError>("{}: a .npy file has no datasets", source);
    return {read_npy(input), {location.file}};
  }
  if (format == ImageFormat::npz) {
    const NpzFile archive(input);
    const std::string name =
        location.path.empty() ? archive.choose(usual_paths) : location.path.substr(1);
    return {archive.read(name), {location.file}};
  }
  const bool is_hdf5 = format == ImageFormat::hdf5 || (is_unknown && has_hdf5_name(location.file));
  if (location.path.empty() && (!is_hdf5 || input.is_gzip())) {
    return {read_all_frames(source, open_image_file(input, format)), {location.file}};
  }
  const Hdf5File file(location.file);
  const bool names_group =
      !location.path.empty() && file.has(location.path) && !file.find({location.path});
  auto dataset =
      location.path.empty() || names_group ? file.find(usual_paths) : file.dataset(location.path);
  // A master's own images are its mask and flat field, not its frames.
  if (!dataset && (usual_paths.empty() || names_group)) {
    if (has_detector_frames(file, location.path)) return read_series(source);
    dataset = find_signal(file, location.path);
  }
  if (!dataset) dataset = location.path.empty() ? file.only_image() : file.dataset(location.path);
  return {dataset->read(), file.linked_files(), dataset};
}

}  // namespace beamcl
