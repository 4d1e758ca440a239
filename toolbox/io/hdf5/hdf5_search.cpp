// Where detectors and NeXus put the frames in an HDF5 file.
#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "io/hdf5/hdf5_handle.hpp"

namespace beamcl {
namespace {

std::optional<Dataset> image_at(const Hdf5File& file, const std::string& path) {
  auto dataset = file.find({path});
  return dataset && dataset->shape().size() >= 2 ? dataset : std::nullopt;
}

bool is_group(const Hdf5File& file, const std::string& path) {
  return file.has(path) && !file.find({path});
}

// Follows the `default` attributes down to a `signal`.
std::optional<Dataset> nexus_signal(const Hdf5File& file, std::string group) {
  for (int depth = 0; depth < 8 && file.has(group); ++depth) {
    const std::string signal = file.text_attribute(group, "signal");
    const std::string next = signal.empty() ? file.text_attribute(group, "default") : signal;
    if (next.empty()) break;
    if (next.starts_with('/')) group.clear();
    group = "/" + joined(split(group.append("/").append(next), "/"), "/");
    if (!signal.empty()) return file.find({group});
  }
  return std::nullopt;
}

// data_000001 and so on, in order.
std::vector<std::string> eiger_links(const Hdf5File& file, const std::string& group) {
  std::vector<std::string> paths;
  if (!is_group(file, group)) return paths;
  for (const std::string& child : file.children(group)) {
    if (child.size() == 11 && child.starts_with("data_") &&
        child.find_first_not_of("0123456789", 5) == std::string::npos) {
      paths.push_back(fmt::format("{}/{}", group, child));
    }
  }
  return paths;
}

// The frames of the series before this data file, if it says so.
std::optional<std::size_t> frames_before(const Dataset& dataset) {
  const hid_t id = dataset.handle().get();
  if (H5Aexists(id, "image_nr_low") <= 0) return std::nullopt;
  const Hdf5Handle attribute(H5Aopen(id, "image_nr_low", H5P_DEFAULT), dataset.name());
  const Hdf5Handle space(H5Aget_space(attribute.get()), dataset.name());
  std::uint32_t number = 0;
  if (H5Sget_simple_extent_npoints(space.get()) == 1) {
    H5Aread(attribute.get(), H5T_NATIVE_UINT32, &number);
  }
  return number > 0 ? std::optional<std::size_t>(number - 1) : std::nullopt;
}

// A lost file counts as many frames as a full one, so that the later ones keep their numbers.
ImageStacks eiger_frames(const Hdf5File& master, const std::vector<std::string>& paths,
                         FileSet& linked) {
  ImageStacks stacks;
  std::size_t full_count = 1;
  std::size_t readable = 0;
  for (const std::string& path : paths) {
    const auto [data_file, data_path] = master.external_target(path);
    std::error_code ignored;
    const bool exists = std::filesystem::exists(data_file, ignored);
    if (exists) linked.insert(data_file);
    try {
      // The link alone would call a cut or damaged file missing.
      const Dataset dataset =
          exists ? Hdf5File(data_file, IfCut::open).dataset(data_path) : master.dataset(path);
      const std::size_t files_before = stacks.size();
      const std::size_t before = frames_before(dataset).value_or(0);
      stacks.push_back(dataset_frames(dataset, linked));
      if (readable == 0 && files_before > 0) full_count = before / files_before;
      full_count = std::max({full_count, stacks.back().count, std::size_t{1}});
      readable = stacks.size();
    } catch (const Error& error) {
      stacks.push_back(bad_stack(error.what()));
    }
  }
  // Nothing says how many frames an interrupted series would have had.
  for (std::size_t i = 0; i < readable; ++i) {
    if (stacks[i].shape.empty()) stacks[i].count = full_count;
  }
  return stacks;
}

// A dataset named `data` comes first: where both exist, it gives the order of the numbered ones.
ImageStacks frames_in_group(const Hdf5File& file, const std::string& group, FileSet& linked) {
  if (!is_group(file, group)) return {};
  if (const auto data = image_at(file, group + "/data")) return {dataset_frames(*data, linked)};
  return eiger_frames(file, eiger_links(file, group), linked);
}

// Lima adds an entry for each acquisition.
ImageStacks lima_frames(const Hdf5File& file, FileSet& linked) {
  ImageStacks stacks;
  for (const std::string& entry : file.children("/")) {
    if (!entry.starts_with("entry_")) continue;
    if (const auto data = image_at(file, "/" + entry + "/measurement/data")) {
      stacks.push_back(dataset_frames(*data, linked));
    }
  }
  return stacks;
}

ImageStacks find_frames(const Hdf5File& file, const std::string& path, FileSet& linked) {
  if (!path.empty() && !is_group(file, path)) return {dataset_frames(file.dataset(path), linked)};
  ImageStacks stacks = frames_in_group(file, path.empty() ? "/entry/data" : path, linked);
  if (stacks.empty() && path.empty()) stacks = lima_frames(file, linked);
  if (!stacks.empty()) return stacks;
  if (const auto signal = find_signal(file, path, 2)) return {dataset_frames(*signal, linked)};
  if (!path.empty()) fail<DataError>("{}: the group {} names no frames", file.name(), path);
  return {dataset_frames(file.only_image(), linked)};
}

}  // namespace

std::optional<Dataset> find_signal(const Hdf5File& file, const std::string& group,
                                   std::size_t least_axes) {
  const auto fits = [&](const std::optional<Dataset>& found) {
    return found && found->shape().size() >= least_axes;
  };
  if (auto signal = nexus_signal(file, group.empty() ? "/" : group); fits(signal)) return signal;
  if (!group.empty()) return std::nullopt;
  if (auto signal = nexus_signal(file, "/entry/data"); fits(signal)) return signal;
  return image_at(file, "/entry/instrument/detector/data");
}

bool has_detector_frames(const Hdf5File& file, const std::string& group) {
  const std::string usual = group.empty() ? "/entry/data" : group;
  if (!eiger_links(file, usual).empty() || (group.empty() && file.has("/entry/data/data")))
    return true;
  return group.empty() && std::ranges::any_of(file.children("/"), [&](const std::string& entry) {
           return entry.starts_with("entry_") && is_group(file, "/" + entry) &&
                  file.has("/" + entry + "/measurement/data");
         });
}

std::map<std::size_t, std::string> unwritten_frames(const Dataset& stack) {
  const Hdf5Lock lock;
  FileSet ignored;
  const DatasetFrames frames = dataset_frames(stack, ignored);
  std::map<std::size_t, std::string> missing;
  for (std::size_t frame = 0; frame < frames.count; ++frame) {
    try {
      frames.require_written(frame);
    } catch (const FileError& error) {
      missing.emplace(frame, error.what());
    }
  }
  return missing;
}

void require_written(const Dataset& stack) {
  if (stack.shape().size() < 3 || element_count(stack.shape()) == 0 || is_complex(stack.dtype()))
    return;
  const auto missing = unwritten_frames(stack);
  if (missing.empty()) return;
  const auto& [first, cause] = *missing.begin();
  fail<FileError>("{} frames were never written, from frame {} on. {}", missing.size(), first,
                  cause);
}

ImageStacks open_hdf5_frames(const Hdf5File& file, const std::string& path, FileSet& linked) {
  const Hdf5Lock lock;
  ImageStacks stacks = find_frames(file, path, linked);
  for (const std::filesystem::path& other : file.linked_files()) linked.insert(other);
  std::erase_if(stacks, [](const ImageStack& stack) { return stack.count == 0; });
  if (stacks.empty()) fail<FileError>("{}: the stack has no frames", file.name());
  return stacks;
}

}  // namespace beamcl
