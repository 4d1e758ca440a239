#include "jobs/job_files.hpp"

#include <cmath>
#include <set>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/files/number_list.hpp"
#include "io/formats/cfl.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/spline_file.hpp"
#include "io/hdf5/detector_notes.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"
#include "io/series/series_arrays.hpp"

namespace beamcl {
namespace {

bool is_text(const std::string& source) {
  const std::filesystem::path file = locate(source).file;
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) && !has_image_name(file) &&
         !find_cfl(source) && image_format(InputFile(file)) == ImageFormat::unknown;
}

NumberList read_text_list(const std::string& source, const ListKind& kind, Job& job,
                          const Log& log) {
  job.sources.push_back(locate(source).file);
  NumberList list = read_number_list(source, kind, log);
  if (list.values.empty()) fail<DataError>("{}: holds no numbers", source);
  return list;
}

Array as_array(const NumberList& list) {
  return to_array(list.values, {list.values.size()});
}

Array read_list_or_array(const std::string& source, const std::vector<std::string>& usual_paths,
                         Job& job, const Log& log) {
  const std::string extension = lower_case(locate(source).file.extension());
  if (extension == ".txt" || extension == ".dat" || extension == ".csv")
    return as_array(read_text_list(source, {}, job, log));
  const ArrayFile read = read_array_file(source, usual_paths);
  job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
  if (read.dataset) require_written(*read.dataset);
  return read.array;
}

std::optional<Hdf5File> hdf5_file_at(const std::filesystem::path& path,
                                     IfCut if_cut = IfCut::open) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return std::nullopt;
  const InputFile file(path);
  if (file.is_gzip() || image_format(file) != ImageFormat::hdf5) return std::nullopt;
  return Hdf5File(path, if_cut);
}

// The HDF5 files among the frames' own, each with the path that the user gave in it.
std::vector<Location> possible_masters(const std::vector<std::string>& inputs,
                                       std::span<const std::filesystem::path> files) {
  std::map<std::filesystem::path, std::string> paths;
  for (const std::string& input : inputs) paths.emplace(locate(input).file, locate(input).path);
  std::vector<Location> masters;
  for (const std::filesystem::path& file : files) {
    if (has_hdf5_name(file) || !has_image_name(file)) masters.push_back({file, paths[file]});
  }
  return masters;
}

// What the masters of one series say. All of it applies to all the frames.
struct DetectorNotes {
  void read(const Location& place, const Shape& frame, const Log& log) {
    const auto master = hdf5_file_at(place.file, if_cut);
    if (!master) return;
    const std::string detector = find_detector(*master, place.path, log);
    if (const auto top = read_saturation(*master, detector)) saturations.insert(*top);
    const auto own = read_detector_mask(*master, detector, log);
    if (!own) return;
    if (own->shape() != frame)
      fail<DataError>("it is {}, and the frames are {}", shape_text(own->shape()),
                      shape_text(frame));
    if (masks.empty()) log.info("using the pixel mask in {}", place.file.string());
    masks_differ |= !masks.empty() && !std::ranges::equal(own->values<std::uint8_t>(),
                                                          masks.at("mask").values<std::uint8_t>());
    add_to_mask(*own, masks);
  }

  IfCut if_cut;
  std::set<double> saturations;
  Arrays masks;
  bool masks_differ = false;
};

void use_detectors_notes(const std::vector<Location>& masters, const Log& log, Job& job,
                         IfCut if_cut) {
  const FrameSource& frames = *job.stacks.at("frames").runs[0];
  DetectorNotes notes{if_cut};
  for (const Location& place : masters) {
    try {
      notes.read(place, frames.shape(), log);
    } catch (const Error& error) {
      log.warn("the pixel mask in {} is not used: {}", place.file.string(), error.what());
    }
  }
  if (!notes.masks.empty()) add_to_mask(notes.masks.at("mask"), job.inputs);
  if (notes.masks_differ) log.warn("the masters' pixel masks differ, and all apply to every frame");
  if (notes.saturations.empty() || job.settings.contains("saturation")) return;
  const double top = *notes.saturations.begin();
  if (notes.saturations.size() > 1)
    log.warn(
        "the masters' saturation values differ, and the lowest, {:.9g}, applies to every frame",
        top);
  // NXmx counts the value itself as valid.
  job.settings["saturation"] =
      frames.dtype() < DType::float32 ? std::floor(top) + 1 : std::nextafter(top, HUGE_VAL);
}

}  // namespace

Array read_array_input(const std::string& source, Job& job, const Log& log) {
  return read_list_or_array(source, {}, job, log);
}

Array read_mask_input(const std::string& source, Job& job, const Log& log) {
  const auto master = hdf5_file_at(source);
  if (const auto mask = master ? read_detector_mask(*master, find_detector(*master, "", log), log)
                               : std::nullopt) {
    std::ranges::copy(master->linked_files(), std::back_inserter(job.sources));
    return *mask;
  }
  return read_list_or_array(source, {"mask", "/entry/mask/data"}, job, log);
}

Array read_angles_input(const std::string& source, Job& job, const Log& log) {
  if (!is_text(source)) return read_array_input(source, job, log);
  NumberList list = read_text_list(
      source,
      {"the angles",
       "angle angles theta omega phi rot rotation deg degree degrees rad radians mdeg mrad"},
      job, log);
  const auto words = split(list.heading, " _()[]/");
  const auto says = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  if (says("rad") || says("radian") || says("radians") || says("mrad"))
    job.settings["radians"] = true;
  if (says("mdeg") || says("mrad")) {
    for (double& angle : list.values) angle /= 1000;
  }
  return as_array(list);
}

Array read_plain_angles_input(const std::string& source, Job& job, const Log& log) {
  const Array angles = read_angles_input(source, job, log);
  job.settings.erase("radians");
  return angles;
}

Array read_monitor_input(const std::string& source, Job& job, const Log& log) {
  if (!is_text(source)) return read_array_input(source, job, log);
  return as_array(
      read_text_list(source, {"the monitor", "monitor mon i0 izero flux intensity"}, job, log));
}

Array read_spline_input(const std::string& source, Job& job, const Log& /*log*/) {
  job.sources.emplace_back(source);
  return read_spline_file(source);
}

Field ignore_file_mask_field() {
  return {.name = "ignore_file_mask",
          .help = "Do not use the masks and the saturation value in a master file",
          .type = Field::Type::flag,
          .default_value = false};
}

std::vector<Field> detector_fields_of(const FileFields& files) {
  std::vector<Field> fields = fields_of(files);
  fields.push_back(ignore_file_mask_field());
  return fields;
}

ImageSeries open_detector_frames(const FileRunRequest& request, Job& job) {
  const std::size_t first = job.sources.size();
  ImageSeries series = open_stack("frames", request.inputs, request.log(), job);
  use_masters(request, std::span(job.sources).subspan(first), job, IfCut::open);
  return series;
}

void use_masters(const FileRunRequest& request, std::span<const std::filesystem::path> files,
                 Job& job, IfCut if_cut) {
  const auto ignores = request.file_options.find(ignore_file_mask_field().name);
  if (ignores == request.file_options.end() || ignores->second != Value(true))
    use_detectors_notes(possible_masters(request.inputs, files), request.log(), job, if_cut);
}

std::vector<Field> fields_of(const FileFields& files) {
  std::vector<Field> fields;
  for (const FileField& file : files)
    fields.push_back({.name = file.name, .help = file.help, .default_value = std::string()});
  return fields;
}

FileFields distortion_files() {
  return {
      {"spline", "A Fit2D spline file", read_spline_input},
      {"displacement_x", "An image: pixels to add to the column of each centre, or of each corner"},
      {"displacement_y", "Likewise for the row"}};
}

void read_input_files(const FileFields& files, const Settings& options, Job& job, const Log& log) {
  for (const auto& [name, help, read] : files) {
    const std::string source = options.contains(name) ? value_text(options.at(name)) : "";
    if (read && !source.empty()) job.inputs[name] = read(source, job, log);
  }
}

ImageSeries open_stack(const std::string& name, const std::vector<std::string>& inputs,
                       const Log& log, Job& job) {
  ImageSeries series = open_images(inputs, log, job.sources);
  job.sources.insert(job.sources.end(), series.files.begin(), series.files.end());
  job.stacks[name] = stack_of(series);
  return series;
}

Load load_arrays(const FileField& first, const FileFields& others) {
  return [=](const std::string& input, const Settings& options, const Log& log) {
    Job job;
    read_input_files(others, resolve(fields_of(others), options), job, log);
    read_input_files({first}, {{first.name, input}}, job, log);
    return job;
  };
}

}  // namespace beamcl
