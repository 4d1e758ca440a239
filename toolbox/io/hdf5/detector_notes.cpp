#include "io/hdf5/detector_notes.hpp"

#include "io/hdf5/mask_bits.hpp"

namespace beamcl {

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
  if (!file.has(group) || file.find({group})) return std::nullopt;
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
  const auto stored = file.find({group + "saturation_value"});
  const double value = stored && element_count(stored->shape()) == 1 ? stored->read_number() : 0;
  return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace beamcl
