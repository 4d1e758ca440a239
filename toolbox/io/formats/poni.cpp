#include "io/formats/poni.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "io/files/text_file.hpp"

namespace beamcl {
namespace {

bool is_none(const std::string& text) {
  return text.empty() || lower_case(text) == "none";
}

class PoniFile {
 public:
  explicit PoniFile(const std::filesystem::path& path) : name_(path.string()) {
    std::size_t number = 0;
    for (const std::string& line : read_lines(path)) {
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
    fail<DataError>("{}, line {}: {}: {}", name_, line_of(key), key, reason);
  }

 private:
  std::string name_;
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
      if (name == "pixel1" || name == "pixel2") poni.settings[name] = value.get<double>();
      if (name == "max_shape") poni.settings["detector_shape"] = value.get<Numbers>();
      if (name == "orientation") set_orientation(file, key, value.get<double>(), poni);
      if (name == "splinefile") poni.spline_file = value.get<std::string>();
      if (name == "filename" || name == "radius") {
        file.refuse(key,
                    "curved detectors, and detectors described in a NeXus file, are not supported");
      }
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string reason = error.what();
    file.refuse(key, "expected a JSON object; " + reason.substr(reason.find(' ') + 1));
  }
}

}  // namespace

Poni read_poni(const std::filesystem::path& path) {
  const PoniFile file(path);
  if (file.has("poni_version") && file.number("poni_version") >= 4) {
    file.refuse("poni_version", "expected 1 to 3, found " + file.word("poni_version"));
  }
  if (file.has("parallax") && lower_case(file.word("parallax")) != "false") {
    file.refuse("parallax", "the parallax correction is not supported; calibrate without it");
  }
  Poni poni;
  for (const char* key : {"distance", "poni1", "poni2", "rot1", "rot2", "rot3"}) {
    poni.settings[key] = file.number(key);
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
    poni.spline_file = file.text("splinefile");
  }
  if (is_none(poni.spline_file)) poni.spline_file.clear();
  return poni;
}

std::filesystem::path find_spline_file(const std::filesystem::path& poni,
                                       const std::string& written) {
  const std::string name = written.substr(written.find_last_of("/\\") + 1);
  const std::filesystem::path folder = poni.parent_path();
  for (const auto& path : {folder / written, folder / name, std::filesystem::path(written)}) {
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  }
  fail<FileError>(
      "{}: its spline file {} is missing; put it beside the .poni, or give it as the spline",
      poni.string(), written);
}

}  // namespace beamcl
