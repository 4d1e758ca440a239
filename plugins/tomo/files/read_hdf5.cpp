// Data Exchange, NXtomo, and NeXus files that keep only its image_key.
#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "io/hdf5/quantities.hpp"
#include "io/series/array_file.hpp"
#include "tomo/files/files.hpp"

namespace beamcl::tomo {
namespace {

// For what a scan can do without: real files are full of dangling links.
template <class Read>
auto if_readable(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const Error&) {
    return {};
  }
}

std::vector<std::string> paths_below(const Hdf5File& file, const std::string& group) {
  auto paths = if_readable([&] { return file.children(group.empty() ? "/" : group); });
  for (std::string& path : paths) path.insert(0, group + "/");
  return paths;
}

std::string top_group(const std::string& path) {
  return path.substr(0, path.find('/', 1));
}

std::optional<Dataset> sound_dataset(const Hdf5File& file, const std::string& path) {
  return if_readable([&] { return file.find({path}); });
}

// Only where the unit is stated: programs differ on it.
void add_geometry(const Hdf5File& file, const std::string& setting,
                  const std::vector<std::string>& paths, Settings& geometry) {
  for (const std::string& path : paths) {
    const double value = if_readable([&]() -> double {
      const Dataset dataset = file.dataset(path);
      const std::string unit = lower_case(dataset.text_attribute("units"));
      if (setting != "energy")
        return unit.empty() ? 0 : dataset.read_number() * metres_per_unit(dataset);
      return dataset.read_number() * kev_per_unit(dataset).value_or(0);
    });
    const bool is_plausible =
        setting == "pixel_size" ? value > 1e-12 && value < 0.1 : value > 1e-4 && value < 1e4;
    if (is_plausible) geometry.emplace(setting, value);
  }
}

SharedFrames open_exchange_stack(const Hdf5File& file, const std::string& path, ScanFiles& scan,
                                 const Log& log) {
  const auto dataset = file.find({path});
  if (!dataset || std::ranges::count(dataset->shape(), 0) > 0) return nullptr;
  const SharedFrames frames = scan.open({dataset->name()}, log);
  return dataset->text_attribute("axes").starts_with("y:") ? swap_frames_and_rows(frames) : frames;
}

ScanFiles read_exchange(const Hdf5File& file, const std::string& data, const Overrides& overrides,
                        const Log& log) {
  const std::string group = data.substr(0, data.rfind('/'));
  ScanFiles scan;
  Exposures& exposures = scan.exposures;
  exposures.projections = open_exchange_stack(file, data, scan, log);
  if (!exposures.projections) fail<DataError>("{}: {} holds no projections", file.name(), data);
  if (overrides.flats.empty())
    exposures.flats = open_exchange_stack(file, group + "/data_white", scan, log);
  if (overrides.darks.empty())
    exposures.darks = open_exchange_stack(file, group + "/data_dark", scan, log);

  const std::string rotation = "/process/acquisition/rotation/";
  const auto step = if_readable([&] {
    return file.find({rotation + "rotation_step", rotation + "angular_step"});
  });
  if (overrides.angles.empty() && file.has(group + "/theta")) {
    scan.read_angles(file.name() + "::" + group + "/theta", log);
  } else if (step) {
    const auto start = sound_dataset(file, rotation + "rotation_start");
    const auto degrees = [](const Dataset& angle) {
      return angle.read_number() *
             (unit_of_angles(angle) == AngleUnit::radians ? 180 / std::numbers::pi : 1);
    };
    scan.angles.push_back(start ? degrees(*start) : 0);
    for (const double each = degrees(*step); scan.angles.size() < exposures.projections->count();) {
      scan.angles.push_back(scan.angles.back() + each);
    }
  }
  const std::string instrument = "/measurement/instrument/";
  add_geometry(file, "energy", {instrument + "monochromator/energy"}, scan.geometry);
  add_geometry(file, "distance",
               {instrument + "camera_motor_stack/setup/camera_distance",
                instrument + "sample/detector_distance"},
               scan.geometry);
  add_geometry(file, "pixel_size",
               {instrument + "detection_system/objective/resolution",
                instrument + "objective/resolution", instrument + "detector/actual_pixel_size_x"},
               scan.geometry);
  return scan;
}

// The groups in the entry's instrument that have an image_key.
std::vector<std::string> keyed_detectors(const Hdf5File& file, const std::string& entry) {
  std::vector<std::string> groups = paths_below(file, entry + "/instrument");
  std::erase_if(
      groups, [&](const std::string& group) { return !sound_dataset(file, group + "/image_key"); });
  return groups;
}

struct Camera {
  std::string group;
  std::string data;
};

// Diamond gives keys to its other devices too, so the camera is the one with frames.
Camera find_camera(const Hdf5File& file, const std::string& entry, const std::string& named) {
  std::vector<std::string> groups = keyed_detectors(file, entry);
  const std::string usual = entry + "/instrument/detector";
  if (groups.empty() || std::ranges::count(groups, usual) > 0) groups = {usual};
  std::vector<Camera> cameras;
  std::vector<std::string> faults;
  for (const std::string& group : groups) {
    const std::string shown = entry + group.substr(group.rfind('/')) + "/data";
    if (!named.empty() && (groups.size() == 1 || named == group + "/data" || named == shown))
      return {group, named};
    try {
      const auto data = file.find({group + "/data", shown, entry + "/data/data", entry + "/data"});
      if (data && data->shape().size() >= 3) cameras.push_back({group, data->path()});
    } catch (const FileError& error) {
      faults.emplace_back(error.what());
    }
  }
  if (!named.empty()) return {groups[0], named};
  if (cameras.empty() && !faults.empty()) throw FileError(joined(faults, "; "));
  if (cameras.size() == 1) return cameras[0];
  fail<DataError>("{}: {} has {} stacks of frames; name one as FILE::/path", file.name(), entry,
                  cameras.size());
}

// The entries and subentries that call themselves NXtomo; failing those, any with an image_key.
std::vector<std::string> tomography_entries(const Hdf5File& file) {
  std::vector<std::string> declared;
  std::vector<std::string> keyed;
  for (const std::string& entry : paths_below(file, "")) {
    std::vector<std::string> groups = paths_below(file, entry);
    groups.insert(groups.begin(), entry);
    for (const std::string& group : groups) {
      const auto definition = sound_dataset(file, group + "/definition");
      if (definition && lower_case(definition->read_text()) == "nxtomo") declared.push_back(group);
    }
    if (!keyed_detectors(file, entry).empty()) keyed.push_back(entry);
  }
  return declared.empty() ? keyed : declared;
}

// Beside the frames, the one list that is named for a rotation and has a value for each.
std::string find_angles(const Hdf5File& file, const std::string& data, std::size_t frames) {
  std::vector<std::string> found;
  for (const std::string& path : paths_below(file, data.substr(0, data.rfind('/')))) {
    const std::string name = lower_case(path.substr(path.rfind('/')));
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    const auto list = has("theta") || has("rot") || has("angle") || has("omega")
                          ? sound_dataset(file, path)
                          : std::nullopt;
    if (list && list->shape() == Shape{frames}) found.push_back(path);
  }
  // Diamond stores the demanded angles as NAME_set, beside the measured ones.
  if (found.size() == 2 && found[1] == found[0] + "_set") found.pop_back();
  if (found.size() <= 1) return found.empty() ? "" : found[0];
  fail<DataError>("{}: the angles may be {}; choose with --angles", file.name(),
                  joined(found, " or "));
}

void split_by_key(const std::vector<double>& keys, const std::string& source, ScanFiles& scan) {
  const SharedFrames all = scan.exposures.projections;
  if (keys.size() != all->count())
    fail<DataError>("{}: has {} keys for {} frames", source, keys.size(), all->count());
  std::array<std::vector<std::size_t>, 3> kinds;
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    const double key = keys[frame];
    if (key == 3 || key == -1) continue;
    if (key != 0 && key != 1 && key != 2) {
      fail<DataError>(
          "{}: frame {} has the key {}; expected 0 (projection), 1 (flat), 2 (dark) or 3 (discard)",
          source, frame, key);
    }
    kinds.at(static_cast<std::size_t>(key)).push_back(frame);
  }
  if (kinds[0].empty()) fail<DataError>("{}: marks no frame as a projection", source);
  const auto select = [&](std::size_t kind, const SharedFrames& otherwise) {
    return kinds.at(kind).empty() ? otherwise : select_frames(all, kinds.at(kind));
  };
  scan.exposures = {select(0, all), select(1, scan.exposures.flats),
                    select(2, scan.exposures.darks)};
  for (const std::size_t flat : kinds[1])
    scan.exposures.flat_times.push_back(
        static_cast<double>(std::ranges::lower_bound(kinds[0], flat) - kinds[0].begin()));
  scan.frame_count = keys.size();
  scan.projection_frames = kinds[0];
}

// Flats are taken with the sample moved away, so only the projections count.
void warn_of_translations(const Hdf5File& file, const std::string& entry, const ScanFiles& scan,
                          const Log& log) {
  const Settings& geometry =
      scan.effective_geometry.contains("pixel_size") ? scan.effective_geometry : scan.geometry;
  if (!geometry.contains("pixel_size") || scan.projection_frames.empty()) return;
  for (const char* axis : {"x", "y", "z"}) {
    const std::string path = fmt::format("{}/sample/{}_translation", entry, axis);
    const double pixels = if_readable([&]() -> double {
      const Dataset stored = file.dataset(path);
      if (stored.shape() != Shape{scan.frame_count} || stored.text_attribute("units").empty())
        return 0;
      const auto [low, high] =
          std::ranges::minmax(to_vector<double>(take(stored.read(), scan.projection_frames)));
      return (high - low) * metres_per_unit(stored) / std::get<double>(geometry.at("pixel_size"));
    });
    if (pixels > 1)
      log.warn("{} is not used, though it moves by {:.3g} pixels during the scan", path, pixels);
  }
}

ScanFiles read_nexus(const Hdf5File& file, const std::string& entry, const std::string& named,
                     const Overrides& overrides, const Log& log) {
  const auto [detector, data] = find_camera(file, entry, named);
  const std::string beside = data.substr(0, data.rfind('/'));
  ScanFiles scan;
  scan.exposures.projections = scan.open({file.name() + "::" + data}, log);
  const std::size_t frames = scan.exposures.projections->count();
  if (overrides.angles.empty()) {
    const std::string usual = entry + "/sample/rotation_angle";
    const auto stated = file.find({usual});
    std::string angles = stated && element_count(stated->shape()) == frames ? usual : "";
    // Else beside the frames, or in an NXdata group that shows them.
    for (const std::string& place :
         {data, entry + detector.substr(detector.rfind('/')) + "/data", entry + "/data/data"}) {
      if (angles.empty()) angles = find_angles(file, place, frames);
    }
    if (angles.empty() && stated) angles = usual;
    // Sinograms, as beamcl writes them, have a row for each angle.
    if (angles.empty()) angles = find_angles(file, data, scan.exposures.projections->shape()[0]);
    if (!angles.empty()) scan.read_angles(file.name() + "::" + angles, log);
  }
  std::string key = overrides.image_key;
  if (const auto own =
          key.empty() ? file.find({beside + "/image_key", detector + "/image_key"}) : std::nullopt)
    key = own->name();
  if (!key.empty()) {
    std::vector<double> keys = scan.read_numbers(key, log);
    // ESRF's alignment frames.
    const auto control =
        overrides.image_key.empty() ? file.find({detector + "/image_key_control"}) : std::nullopt;
    const auto marks = control ? scan.read_numbers(control->name(), log) : std::vector<double>();
    for (std::size_t i = 0; i < std::min(marks.size(), keys.size()); ++i)
      keys[i] = marks[i] == -1 ? -1 : keys[i];
    split_by_key(keys, key, scan);
  }
  add_geometry(file, "energy",
               {entry + "/instrument/beam/incident_energy", entry + "/beam/incident_energy",
                entry + "/instrument/monochromator/energy"},
               scan.geometry);
  add_geometry(file, "distance", {detector + "/distance"}, scan.geometry);
  add_geometry(file, "pixel_size", {detector + "/x_pixel_size"}, scan.geometry);
  add_geometry(file, "distance", {entry + "/sample/propagation_distance"}, scan.effective_geometry);
  add_geometry(file, "pixel_size", {entry + "/sample/x_pixel_size"}, scan.effective_geometry);
  scan.flips = if_readable([&] { return read_flips(file, entry, detector, log); });
  warn_of_translations(file, entry, scan, log);
  return scan;
}

}  // namespace

ScanFiles read_hdf5_scan(const std::string& source, const Overrides& overrides, const Log& log) {
  const Location location = locate(source);
  const Hdf5File file(location.file);
  std::string path = location.path;
  if (!path.empty() && !file.has(path)) fail<DataError>("{}: there is no {}", file.name(), path);
  const bool names_frames = !path.empty() && file.find({path});
  const std::string exchange = names_frames ? path : (path.empty() ? "/exchange" : path) + "/data";
  const bool is_exchange = exchange.starts_with("/exchange") || file.has(exchange + "_white");
  if (is_exchange && file.has(exchange)) {
    ScanFiles scan = read_exchange(file, exchange, overrides, log);
    if (!overrides.image_key.empty())
      split_by_key(scan.read_numbers(overrides.image_key, log), overrides.image_key, scan);
    return scan;
  }

  const std::vector<std::string> entries = tomography_entries(file);
  const auto holder = std::ranges::find_if(
      entries, [&](const std::string& entry) { return path.starts_with(entry + "/"); });
  // A group inside an entry, such as its NXdata or its detector, stands for the frames in it.
  if (!names_frames && holder != entries.end() && std::ranges::count(entries, path) == 0 &&
      sound_dataset(file, path + "/data")) {
    path += "/data";
  } else if (!path.empty() && !names_frames) {
    return read_nexus(file, path, "", overrides, log);
  }
  if (!path.empty())
    return read_nexus(file, holder != entries.end() ? *holder : top_group(path), path, overrides,
                      log);
  if (entries.size() == 1) return read_nexus(file, entries[0], "", overrides, log);
  if (entries.empty()) {
    const std::string only = if_readable([&] { return file.only_image().path(); });
    if (!only.empty()) return read_nexus(file, top_group(only), only, overrides, log);
    fail<DataError>(
        "{}: is neither Data Exchange (/exchange/data), NXtomo nor one stack; name the frames as "
        "FILE::/path",
        file.name());
  }
  fail<DataError>("{}: holds the scans {}; choose one, as in {}::{}", file.name(), joined(entries),
                  file.name(), entries[0]);
}

}  // namespace beamcl::tomo
