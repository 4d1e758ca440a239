#include "io/hdf5/detector_notes.hpp"

#include <functional>

#include "io/hdf5/hdf5_frames.hpp"
#include "io/hdf5/mask_bits.hpp"

namespace beamcl {
namespace {

// By their class, or in a file without classes by their name.
std::vector<std::string> groups_of_kind(const Hdf5File& file,
                                        const std::vector<std::string>& parents,
                                        const std::string& kind) {
  std::vector<std::string> groups;
  for (const std::string& parent : parents) {
    for (const std::string& child : file.children(parent)) {
      const std::string path = parent + child;
      try {
        if (file.find({path})) continue;
        if (child.starts_with(kind) || file.text_attribute(path, "NX_class") == "NX" + kind)
          groups.push_back(path + "/");
      } catch (const FileError&) {
        continue;  // A dangling link.
      }
    }
  }
  return groups;
}

// None if they lie in several datasets, or behind a dangling link.
std::optional<Dataset> frames_at(const Hdf5File& file, const std::string& path) {
  try {
    if (auto named = path.empty() ? file.find({"/entry/data/data"}) : file.find({path}))
      return named;
    if (auto inner = path.empty() ? std::nullopt : file.find({path + "/data"})) return inner;
    return has_detector_frames(file, path) ? std::nullopt : find_signal(file, path, 2);
  } catch (const FileError&) {
    return std::nullopt;
  }
}

bool has_notes(const Hdf5File& file, const std::string& detector) {
  return std::ranges::any_of(file.children(detector), [](const std::string& name) {
    return name.starts_with("pixel_mask") || name == "saturation_value" ||
           name == "detectorSpecific";
  });
}

}  // namespace

std::string find_detector(const Hdf5File& file, const std::string& path, const Log& log) {
  const auto frames = frames_at(file, path);
  const std::string place = (frames ? frames->path() : path) + "/";
  std::vector<std::string> entries = groups_of_kind(file, {"/"}, "entry");
  const auto holds_frames = [&](const std::string& group) { return place.starts_with(group); };
  if (std::ranges::any_of(entries, holds_frames)) std::erase_if(entries, std::not_fn(holds_frames));
  std::vector<std::string> detectors =
      groups_of_kind(file, groups_of_kind(file, entries, "instrument"), "detector");
  for (const std::string& detector : detectors) {
    const auto own = frames_at(file, detector + "data");
    if (holds_frames(detector) || (own && frames && own->is_same_as(*frames))) return detector;
  }
  if (detectors.size() > 1)
    std::erase_if(detectors, [&](const std::string& each) { return !has_notes(file, each); });
  if (detectors.size() > 1)
    log.warn("{}: no mask or saturation value is used, since the frames may be those of {}",
             file.name(), joined(detectors, " or "));
  return detectors.size() == 1 ? detectors[0] : "";
}

void add_to_mask(const Array& more, Arrays& inputs) {
  const auto [given, is_alone] = inputs.emplace("mask", more);
  if (is_alone || given->second.size() != more.size()) return;
  const auto is_set = [](double value) { return value != 0; };
  given->second = mask_where(given->second, is_set);
  const auto both = given->second.values<std::uint8_t>();
  const Array others = mask_where(more, is_set);
  std::ranges::transform(both, others.values<std::uint8_t>(), both.begin(), std::bit_or());
}

std::optional<Array> read_detector_mask(const Hdf5File& file, const std::string& group,
                                        const Log& log) {
  if (group.empty() || !file.has(group) || file.find({group})) return std::nullopt;
  std::vector<std::string> names = file.children(group);
  std::erase_if(names, [](const std::string& name) {
    return name != "pixel_mask" && !(name.starts_with("pixel_mask_") &&
                                     name.find_first_not_of("0123456789", 11) == std::string::npos);
  });
  if (names.empty()) names.emplace_back("detectorSpecific/pixel_mask");
  Arrays all;
  for (const std::string& name : names) {
    const auto stored = file.find({group + name});
    if (!stored || stored->shape().size() < 2 || element_count(stored->shape()) == 0) continue;
    Array mask = bad_pixels_in(stored->read(), MaskBits::nxmx);
    const Shape last(mask.shape().end() - 2, mask.shape().end());
    if (element_count(last) == mask.size()) mask = mask.reshaped(last);
    if (all.contains("mask") && all.at("mask").shape() != mask.shape()) {
      log.warn("{} is not used: its shape is not that of the other masks", stored->name());
    } else {
      add_to_mask(mask, all);
    }
  }
  return all.empty() ? std::nullopt : std::optional(all.at("mask"));
}

// Writers leave 0 or -1 for a value that they do not know.
std::optional<double> read_saturation(const Hdf5File& file, const std::string& group) {
  if (group.empty()) return std::nullopt;
  const auto stored = file.find(
      {group + "saturation_value", group + "detectorSpecific/countrate_correction_count_cutoff"});
  const double value = stored && element_count(stored->shape()) == 1 ? stored->read_number() : 0;
  return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace beamcl
