#include "io/formats/poni.hpp"

#include <nlohmann/json.hpp>

#include "base/fields.hpp"
#include "io/files/output_file.hpp"
#include "io/files/text_file.hpp"
#include "physics/detector/models.hpp"

namespace beamcl {
namespace {

bool is_none(const std::string& text) {
  return text.empty() || lower_case(text) == "none";
}

// Copying a value recurses into it.
bool is_shallow(int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
  constexpr int deepest = 16;
  return depth < deepest;
}

class PoniFile {
 public:
  explicit PoniFile(const std::filesystem::path& path) : name_(path.string()) {
    const std::vector<std::string> lines = read_lines(path);
    const std::string whole = joined(lines, "\n");
    if (const std::size_t start = whole.find_first_not_of(" \t\n");
        start != std::string::npos && whole[start] == '{') {
      read_json(whole);
      return;
    }
    std::size_t number = 0;
    for (const std::string& line : lines) {
      ++number;
      const std::size_t colon = line.find(':');
      if (colon == std::string::npos || line.find('#') < colon) continue;
      const std::string key = lower_case(joined(split(line.substr(0, colon), " \t"), ""));
      entries_[key] = {joined(split(line.substr(colon + 1), "\n"), ""), number};
    }
  }

  std::size_t line_of(const std::string& key) const {
    return entries_.contains(key) ? entries_.at(key).second : 0;
  }
  std::string text(const std::string& key) const {
    return entries_.contains(key) ? entries_.at(key).first : "";
  }
  // Without a comment after it.
  std::string word(const std::string& key) const {
    const std::string whole = text(key);
    return joined(split(whole.substr(0, whole.find('#')), "\n"), "");
  }
  bool has(const std::string& key) const { return !is_none(word(key)); }

  double number(const std::string& key) const {
    if (line_of(key) == 0)
      fail<DataError>("{}: expected a .poni file, but it has no \"{}\"", name_, key);
    double value = 0;
    if (!parse_number(word(key), value))
      refuse(key, fmt::format("expected a number, found \"{}\"", word(key)));
    return value;
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& reason) const {
    fail<DataError>("{}{}: {}: {}", name_, is_json_ ? "" : fmt::format(", line {}", line_of(key)),
                    key, reason);
  }

  // Of a JSON file, the settings beside the geometry.
  const std::vector<std::string>& other_keys() const { return other_keys_; }

 private:
  // What get_config() gives, or pyFAI-integrate's settings, which may hold it as "poni".
  void read_json(const std::string& text) {
    is_json_ = true;
    const auto whole = nlohmann::json::parse(text, is_shallow, false);
    if (!whole.is_object()) fail<DataError>("{}: starts as JSON, but is not valid JSON", name_);
    add_json(whole);
    if (whole.contains("poni") && whole["poni"].is_object()) add_json(whole["poni"]);
  }

  void add_json(const nlohmann::json& object) {
    static const std::map<std::string, std::string> renamed{
        {"dist", "distance"}, {"pixel1", "pixelsize1"}, {"pixel2", "pixelsize2"}};
    static const auto known = split(
        "poni poni_version version application distance poni1 poni2 rot1 rot2 rot3 wavelength "
        "detector detector_config pixelsize1 pixelsize2 splinefile orientation parallax calibrant",
        " ");
    for (const auto& [written, value] : object.items()) {
      const std::string key = renamed.contains(written) ? renamed.at(written) : lower_case(written);
      if (value.is_null()) continue;
      if (std::ranges::count(known, key) == 0 && value != false) other_keys_.push_back(written);
      // Detector_config counts as the later of the two forms.
      entries_[key] = {value.is_string() ? value.get<std::string>() : value.dump(),
                       key == "detector_config" ? 2 : 1};
    }
  }

  std::string name_;
  bool is_json_ = false;
  std::vector<std::string> other_keys_;
  // The value and its line.
  std::map<std::string, std::pair<std::string, std::size_t>> entries_;
};

// pyFAI writes 0 for "not given".
void set_orientation(const PoniFile& file, const std::string& key, double value, Poni& poni) {
  if (value != 0 && value != 1 && value != 2 && value != 3 && value != 4) {
    file.refuse(key, fmt::format("expected an orientation from 1 to 4, found {}", value));
  }
  if (value != 0) poni.settings["orientation"] = static_cast<std::int64_t>(value);
}

void read_detector_config(const PoniFile& file, Poni& poni) {
  const std::string key = "detector_config";
  try {
    const std::string text = file.text(key);
    const auto config = nlohmann::json::parse(text.substr(0, text.rfind('}') + 1));
    for (const auto& [written, value] : config.get_ref<const nlohmann::json::object_t&>()) {
      const std::string name = lower_case(written);
      if (value.is_null()) continue;
      if (name == "pixel1" || name == "pixel2") {
        poni.settings[name] = value.get<double>();
      } else if (name == "max_shape") {
        poni.settings["detector_shape"] = value.get<Numbers>();
      } else if (name == "orientation") {
        set_orientation(file, key, value.get<double>(), poni);
      } else if (name == "splinefile" || name == "filename" || name.ends_with("_offset_file")) {
        poni.files[name] = value.get<std::string>();
      } else if (name == "radius") {
        file.refuse(key, "curved detectors are not supported");
      } else if (name == "sensor") {
        poni.settings["sensor"] = value.value("material", "");
        if (const auto thickness = value.value("thickness", nlohmann::json());
            thickness.is_number())
          poni.settings["sensor_thickness"] = thickness.get<double>();
      } else {
        poni.unused.push_back(written);
      }
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string reason = error.what();
    file.refuse(key, "expected a JSON object; " + reason.substr(reason.find(' ') + 1));
  }
}

// pyFAI refuses a name that it does not know, so any other detector is described by its pixels.
std::string pyfai_name(const Poni& poni) {
  if (poni.files.contains("filename")) return "NexusDetector";
  const auto model = find_model(
      poni.settings.contains("detector") ? value_text(poni.settings.at("detector")) : "");
  if (!model) return "Detector";
  if (model->seam == 0) return model->name;
  for (const auto& [family, cdte] : {std::pair{"Pilatus4_", "Pilatus4_CdTe_"},
                                     {"Pilatus", "PilatusCdTe"},
                                     {"Eiger2_", "Eiger2CdTe_"}}) {
    if (model->name.starts_with(family))
      return cdte + model->name.substr(std::string(family).size());
  }
  return model->name;
}

}  // namespace

Poni read_poni(const std::filesystem::path& path) {
  const PoniFile file(path);
  if (file.has("poni_version") && file.number("poni_version") >= 4) {
    file.refuse("poni_version", "expected 1 to 3, found " + file.word("poni_version"));
  }
  Poni poni{.unused = file.other_keys()};
  for (const char* key : {"distance", "poni1", "poni2", "rot1", "rot2", "rot3"}) {
    poni.settings[key] = file.number(key);
  }
  if (const std::string word = lower_case(file.word("parallax")); word == "true") {
    poni.settings["parallax"] = true;
  } else if (file.has("parallax") && word != "false") {
    file.refuse("parallax", fmt::format("expected True or False, found \"{}\"", word));
  }
  if (file.has("wavelength")) poni.settings["wavelength"] = file.number("wavelength");
  if (file.has("detector")) poni.settings["detector"] = file.word("detector");
  if (file.has("orientation"))
    set_orientation(file, "orientation", file.number("orientation"), poni);

  // A file may hold calibrations of several versions, of which the last counts.
  if (file.has("detector_config") && file.line_of("detector_config") > file.line_of("pixelsize1")) {
    read_detector_config(file, poni);
  } else {
    if (file.has("pixelsize1")) poni.settings["pixel1"] = file.number("pixelsize1");
    if (file.has("pixelsize2")) poni.settings["pixel2"] = file.number("pixelsize2");
    poni.files["splinefile"] = file.text("splinefile");
    // A Pilatus keeps its two offset files there.
    if (const auto pair = split(file.text("splinefile"), ",");
        pair.size() == 2 && lower_case(file.word("detector")).starts_with("pilatus"))
      poni.files = {{"x_offset_file", pair[0]}, {"y_offset_file", pair[1]}};
  }
  // A detector may be named by its file.
  if (is_hdf5_name(file.text("detector"))) poni.files.emplace("filename", file.text("detector"));
  std::erase_if(poni.files, [](const auto& named) { return is_none(named.second); });
  if (poni.files.contains("filename")) poni.settings.erase("detector");
  return poni;
}

std::string encode_poni(const Poni& poni, const std::vector<std::string>& comments) {
  const Settings& settings = poni.settings;
  nlohmann::ordered_json config;
  const auto copy = [&](const char* name, nlohmann::ordered_json& target, const char* key) {
    if (settings.contains(name))
      std::visit([&](const auto& value) { target[key] = value; }, settings.at(name));
  };
  for (const char* key : {"pixel1", "pixel2", "orientation"}) copy(key, config, key);
  const std::string name = pyfai_name(poni);
  if (name == "Detector" && settings.contains("detector_shape"))
    config["max_shape"] = whole_numbers(std::get<Numbers>(settings.at("detector_shape")), "shape");
  for (const auto& [key, file] : poni.files)
    config[key == "splinefile" ? "splineFile" : key] = file;
  // Older releases of pyFAI read no version 3.
  const bool has_parallax =
      settings.contains("parallax") && std::get<bool>(settings.at("parallax"));
  if (has_parallax) {
    copy("sensor", config["sensor"], "material");
    copy("sensor_thickness", config["sensor"], "thickness");
  }
  std::string text;
  for (const std::string& comment : comments)
    text += "# " + joined(split(comment, "\r\n"), " ") + "\n";
  text += fmt::format("poni_version: {}\nDetector: {}\nDetector_config: {}\n",
                      has_parallax ? "3" : "2.1", name,
                      config.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  for (const char* key : {"Distance", "Poni1", "Poni2", "Rot1", "Rot2", "Rot3", "Wavelength"}) {
    if (settings.contains(lower_case(key)))
      text += fmt::format("{}: {}\n", key, std::get<double>(settings.at(lower_case(key))));
  }
  return text + (has_parallax ? "Parallax: True\n" : "");
}

std::filesystem::path find_named_file(const std::filesystem::path& poni,
                                      const std::string& written) {
  const std::string name = written.substr(written.find_last_of("/\\") + 1);
  const std::filesystem::path folder = poni.parent_path();
  for (const auto& path : {folder / written, folder / name, std::filesystem::path(written)}) {
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  }
  fail<FileError>("{}: its file {} is missing; put it beside the .poni{}", poni.string(), written,
                  lower_case(written).ends_with(".spline") ? ", or give it as the spline" : "");
}

}  // namespace beamcl
