#include "physics/detector/models.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace beamcl {
namespace {

struct Family {
  const char* name;
  double pixel;
  Shape module;
  Shape gap;
  std::size_t cdte_seam;
  // Modules down and across.
  std::map<std::string, Shape> sizes;
};

const std::vector<DetectorModel>& models() {
  static const std::vector<DetectorModel> all = [] {
    const std::vector<Family> families{
        {"Pilatus",
         172e-6,
         {195, 487},
         {17, 7},
         3,
         {{"100k", {1, 1}},
          {"200k", {2, 1}},
          {"300k", {3, 1}},
          {"300kw", {1, 3}},
          {"900k", {3, 3}},
          {"900kw", {1, 9}},
          {"1M", {5, 2}},
          {"2M", {8, 3}},
          {"6M", {12, 5}}}},
        {"Pilatus4_",
         150e-6,
         {255, 513},
         {20, 7},
         1,
         {{"260k", {2, 1}}, {"260kw", {1, 2}}, {"1M", {4, 2}}, {"2M", {6, 3}}, {"4M", {8, 4}}}},
        {"Eiger",
         75e-6,
         {514, 1030},
         {37, 10},
         0,
         {{"500k", {1, 1}}, {"1M", {2, 1}}, {"4M", {4, 2}}, {"9M", {6, 3}}, {"16M", {8, 4}}}},
        {"Eiger2_",
         75e-6,
         {512, 1028},
         {38, 12},
         2,
         {{"500k", {1, 1}},
          {"1M", {2, 1}},
          {"1MW", {1, 2}},
          {"2MW", {1, 4}},
          {"4M", {4, 2}},
          {"9M", {6, 3}},
          {"16M", {8, 4}}}},
        {"Eiger2_", 75e-6, {512, 512}, {0, 0}, 0, {{"250k", {1, 1}}}}};
    std::vector<DetectorModel> made;
    for (const auto& [name, pixel, module, gap, seam, sizes] : families) {
      for (const auto& [size, count] : sizes) {
        made.push_back(
            {name + size,
             pixel,
             module,
             gap,
             {count[0] * (module[0] + gap[0]) - gap[0], count[1] * (module[1] + gap[1]) - gap[1]},
             seam});
      }
    }
    return made;
  }();
  return all;
}

// Without case, separators or the sensor's material.
std::string plain_name(const std::string& name) {
  std::string plain = lower_case(joined(split(name, " _-"), ""));
  if (const std::size_t at = plain.find("cdte"); at != std::string::npos) plain.erase(at, 4);
  return plain;
}

bool has_uneven_pixels(const std::string& plain) {
  for (const char* start : {"xpad", "imxpad", "cirpad", "pixirad", "aarhus", "rapid"}) {
    if (plain.starts_with(start)) return true;
  }
  return plain == "jungfrau" || plain == "jungfrau500k" || plain == "jungfrau16mcor";
}

}  // namespace

std::optional<DetectorModel> find_model(const std::string& name) {
  const std::string plain = plain_name(name);
  std::vector<std::string> names;
  for (DetectorModel model : models()) {
    if (lower_case(name).find("cdte") == std::string::npos) model.seam = 0;
    if (plain_name(model.name) == plain) return model;
    names.push_back(model.name);
  }
  if (has_uneven_pixels(plain)) {
    fail<UsageError>(
        "the detector \"{}\" has uneven pixels, which are not built in; give displacement maps, "
        "with the detector \"generic\"",
        name);
  }
  const bool names_a_size = plain.ends_with('m') || plain.ends_with('k') || plain.ends_with('w');
  if (names_a_size && (plain.starts_with("pilatus") || plain.starts_with("eiger"))) {
    fail<UsageError>("unknown detector \"{}\"; {}", name, suggestion(name, names));
  }
  return std::nullopt;
}

bool has_unknown_dead_areas(const std::string& name) {
  static const std::vector<std::string> starts{"frelon",  "jungfrau",   "lambda",
                                               "mar133",  "mar165",     "mar345",
                                               "maxipix", "rayonix133", "rayonixsx165"};
  const std::string plain = plain_name(name);
  return std::ranges::any_of(starts, [&](const auto& start) { return plain.starts_with(start); });
}

std::optional<DetectorModel> model_of_shape(const Shape& shape) {
  for (const DetectorModel& model : models()) {
    if (model.shape == shape) return model;
  }
  return std::nullopt;
}

}  // namespace beamcl
