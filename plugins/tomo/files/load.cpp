// From what the user named to a scan.
#include <cmath>
#include <numbers>
#include <utility>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "io/formats/image_formats.hpp"
#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"
#include "jobs/job_files.hpp"
#include "tomo/axis/find_axis.hpp"
#include "tomo/files/files.hpp"
#include "tomo/views/flat_field.hpp"

namespace beamcl::tomo {
namespace {

struct FileOptions : CurveOptions {
  std::string flats;
  std::string darks;
  std::string angles;
  std::string image_key;
  std::optional<double> angle_step;
  double first_angle = 0;
  std::string second_scan;
};

struct OpenScan {
  // Arranged, so the settings have no sinogram_order.
  Scan scan;
  // The user's, and then those that the files gave.
  Settings settings;
  std::vector<std::filesystem::path> sources;
  Arrays row_labels;
};

const FieldList<FileOptions>& file_option_fields() {
  static const auto fields =
      FieldList<FileOptions>()
          .add(&FileOptions::flats,
               {"flats",
                "In place of the scan's: a file, a folder, FILE::/path, or /path in the scan"})
          .add(&FileOptions::darks, {"darks", "Likewise"})
          .add(&FileOptions::angles,
               {"angles", "Likewise, or a text file: one for each projection, or for each frame"})
          .add(&FileOptions::image_key,
               {"image_key", "Likewise: 0 for a projection, 1 flat, 2 dark, 3 discard"})
          .add(&FileOptions::angle_step,
               {"angle_step", "Even angles, in place of the scan's", "deg"})
          .add(&FileOptions::first_angle, {"first_angle", "Where those start", "deg"})
          .add(&FileOptions::second_scan,
               {"second_scan",
                "The same views at another distance, for the transport-of-intensity phase"})
          .add(member_of<FileOptions>(&FileOptions::radial_ranges),
               {"radial_ranges",
                "Of azint's curves: the ends of each range to reconstruct; else every bin"})
          .add(member_of<FileOptions>(&FileOptions::scan_shape),
               {"scan_shape",
                "Of azint's curves: [levels,] angles and positions, in place of their map's", "", 1,
                1e9})
          .add(member_of<FileOptions>(&FileOptions::turns_first),
               {"turns_first", "Of azint's curves: the angle is the scan's fast axis"})
          .add(member_of<FileOptions>(&FileOptions::zigzag),
               {"zigzag", "Of azint's curves: every second line of the scan runs backwards"});
  return fields;
}

bool is_set(const Settings& settings, const std::string& flag) {
  return settings.contains(flag) && std::get<bool>(settings.at(flag));
}

// A path in the scan gets the scan's name before it.
std::string resolved_in(const std::string& scan, const std::string& source) {
  std::error_code ignored;
  const std::string file = locate(scan).file;
  if (source.starts_with("::")) return file + source;
  const bool is_inner = source.starts_with('/') && locate(source).path.empty() &&
                        has_hdf5_name(file) && !std::filesystem::exists(source, ignored) &&
                        !std::filesystem::path(source).has_extension();
  return is_inner ? file + "::" + source : source;
}

void undo_flips(ScanFiles& scan, const Log& log) {
  const auto [left_right, up_down] = scan.flips;
  for (SharedFrames* frames :
       {&scan.exposures.projections, &scan.exposures.flats, &scan.exposures.darks}) {
    if (*frames && left_right) *frames = reverse_columns(*frames);
    if (*frames && up_down) *frames = reverse_rows(*frames);
  }
  if (left_right) log.info("flipping the frames from left to right, as the file says");
  if (up_down) log.info("flipping the frames from top to bottom, as the file says");
}

// A list with an angle for each file that is there needs no help.
void skip_missing_files(ScanFiles& scan, const Log& log) {
  const std::vector<std::size_t>& places = scan.places;
  if (places.empty() || scan.angles.size() == places.size()) return;
  std::size_t first = 0;
  while (places[first] == first) ++first;
  log.warn(
      "by their numbers, {} of the files are missing, the first before {}; the others keep their "
      "angles",
      places.back() + 1 - places.size(), scan.exposures.projections->name(first));
  scan.frame_count = places.back() + 1;
  scan.projection_frames = places;
}

// The user's magnification is for the detector's own pixel and distance.
Settings geometry_of(const ScanFiles& scan, const Settings& given) {
  const bool is_magnified =
      given.contains("magnification") && given.at("magnification") != Value(1.0);
  Settings geometry = is_magnified ? Settings() : scan.effective_geometry;
  geometry.merge(Settings(scan.geometry));
  return geometry;
}

// ESRF ends a flat's name with the number of the next projection. Empty for other names.
Numbers times_in_names(const FrameSource& flats) {
  Numbers times(flats.count());
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::string stem = std::filesystem::path(flats.name(i)).stem();
    const bool is_esrf =
        stem.starts_with("refHST") || (stem.starts_with("ref") && stem.find('_') == 7);
    if (!is_esrf || !parse_number(stem.substr(stem.find_last_not_of("0123456789") + 1), times[i]))
      return {};
  }
  return times;
}

ScanFiles read_scan(const std::vector<std::string>& inputs, const FileOptions& options,
                    std::vector<std::filesystem::path> other_uses, std::size_t bin,
                    const Log& log) {
  Overrides overrides{options.flats, options.darks, options.angles, options.image_key};
  for (std::string* source :
       {&overrides.flats, &overrides.darks, &overrides.angles, &overrides.image_key}) {
    *source = resolved_in(inputs[0], *source);
    if (!source->empty()) other_uses.push_back(locate(*source).file);
  }
  const std::string given_angles = overrides.angles;
  // The readers then leave the scan's own alone, which may be broken.
  if (options.angle_step) overrides.angles = "even";
  std::error_code ignored;
  const std::filesystem::path first = locate(inputs[0]).file;
  const bool is_hdf5 =
      !std::filesystem::is_directory(first, ignored) &&
      (image_format(InputFile(first)) == ImageFormat::hdf5 || has_hdf5_name(first));
  if (is_hdf5 && inputs.size() > 1)
    fail<UsageError>("found {} inputs; expected one HDF5 scan, or images", inputs.size());
  if (!is_hdf5 && !overrides.image_key.empty())
    throw UsageError("image_key: only an HDF5 stack has keys; use --flats and --darks");
  const bool is_whole = is_hdf5 && locate(inputs[0]).path.empty();
  const bool has_curves = is_whole && holds_curves(Hdf5File(first, IfCut::open));
  const bool has_phases = is_whole && holds_phases(Hdf5File(first, IfCut::open));
  if (!has_curves && (options.zigzag || options.turns_first || !options.scan_shape.empty() ||
                      !options.radial_ranges.empty()))
    throw UsageError(
        "radial_ranges, scan_shape, turns_first and zigzag need a result of azint as the input");
  ScanFiles scan = has_curves   ? read_curves(Hdf5File(first), options, log)
                   : has_phases ? read_phase_series(Hdf5File(first), bin, log)
                   : is_hdf5    ? read_hdf5_scan(inputs[0], overrides, log)
                                : read_image_scan(inputs, overrides, other_uses, log);
  if (!overrides.flats.empty()) scan.exposures.flats = scan.open({overrides.flats}, log);
  if (!overrides.flats.empty()) scan.exposures.flat_times.clear();
  if (!overrides.darks.empty()) scan.exposures.darks = scan.open({overrides.darks}, log);
  if (!given_angles.empty()) scan.read_angles(given_angles, log);
  if (!given_angles.empty() && scan.angles.empty())
    fail<DataError>("{}: holds no angles", given_angles);
  undo_flips(scan, log);
  skip_missing_files(scan, log);
  if (has_phases) scan.places = scan.projection_frames;
  if (scan.exposures.flats && !is_hdf5)
    scan.exposures.flat_times = times_in_names(*scan.exposures.flats);
  if (scan.frame_count > 0 && scan.angles.size() == scan.frame_count) {
    const std::vector<double> of_frames = std::exchange(scan.angles, {});
    for (const std::size_t frame : scan.projection_frames) scan.angles.push_back(of_frames[frame]);
  }
  scan.sources.push_back(first);
  return scan;
}

void fill_in_angles(ScanFiles& scan, std::size_t count, const FileOptions& options,
                    Settings& settings, const Log& log) {
  if (!options.angle_step && !scan.angles.empty()) return;
  if (!options.angle_step)
    log.warn(
        "there are no angles: taking 0 to 180 degrees, both included; else set --angles or "
        "--angle-step");
  const std::vector<std::size_t> places =
      scan.places.size() == count ? scan.places : indices_in({0, count});
  const std::size_t last =
      scan.places.empty() ? places.back() : std::max(places.back() + 1, scan.frame_count) - 1;
  const double step = options.angle_step.value_or(180 / std::max(static_cast<double>(last), 1.0));
  scan.angles.clear();
  for (const std::size_t place : places)
    scan.angles.push_back(options.first_angle + step * static_cast<double>(place));
  scan.unit = AngleUnit::degrees;
  settings.erase("radians");
}

void add_second_scan(const FileOptions& options, const ScanFiles& first, OpenScan& opened,
                     const Log& log) {
  // Its paths are those of the first; files that stand in for flats are not for another distance.
  FileOptions own = options;
  for (std::string* source : {&own.flats, &own.darks}) {
    if (source->empty() || resolved_in(options.second_scan, *source) != *source) continue;
    log.warn("{} serves the first scan alone; {} keeps its own flats and darks", *source,
             options.second_scan);
    source->clear();
  }
  const ScanFiles second = read_scan({options.second_scan}, own, {}, 1, log);
  if (first.exposures.flats && !second.exposures.flats) {
    fail<DataError>("{}: has no flats, which the first scan has", options.second_scan);
  }
  const auto degrees = [&](const ScanFiles& scan, std::size_t view) {
    const bool in_radians = scan.unit == AngleUnit::radians || (scan.unit == AngleUnit::unstated &&
                                                                is_set(opened.settings, "radians"));
    return scan.angles[view] * (in_radians ? 180 / std::numbers::pi : 1);
  };
  for (std::size_t i = 0; i < std::min(first.angles.size(), second.angles.size()); ++i) {
    if (!(std::abs(degrees(first, i) - degrees(second, i)) > 0.1)) continue;
    fail<DataError>("{}: view {} is at {:g} degrees; expected {:g}, as in the first scan",
                    options.second_scan, i, degrees(second, i), degrees(first, i));
  }
  opened.scan.planes.push_back(second.exposures);
  opened.sources.insert(opened.sources.end(), second.sources.begin(), second.sources.end());
  if (const Settings geometry = geometry_of(second, opened.settings); geometry.contains("distance"))
    opened.settings.emplace("second_distance", geometry.at("distance"));
}

// A single bin may hold only noise, so the axis is found in the sum of them all.
void prepare_for_curves(const SharedFrames& all_bins, OpenScan& opened, const Log& log) {
  opened.settings["line_integrals"] = true;
  const Options options = option_fields().parse(opened.settings);
  if (options.bin > 1 || options.align || options.tilt.value_or(0) != 0 ||
      options.lamino_angle != 0 || options.fsc)
    throw UsageError(
        "the rows of azint's curves are bins, so bin, align, tilt, lamino_angle and fsc cannot "
        "work on them");
  opened.settings["tilt"] = 0.0;
  const Scan summed{{{all_bins}}, opened.scan.angles};
  Settings settings = opened.settings;
  settings.erase("rows");
  const Problem problem(settings, summed, {});
  if (problem.makes_slices() && !problem.options.center)
    opened.settings["center"] =
        find_axis(problem, CalibratedViews::as_they_are(all_bins), log).centre;
}

// Reads no frame.
OpenScan open_scan(const std::vector<std::string>& inputs, const Settings& file_options,
                   Settings settings, const std::vector<std::filesystem::path>& outputs,
                   const Log& log) {
  const FileOptions options = file_option_fields().parse(file_options);
  if (options.angle_step && !options.angles.empty())
    throw UsageError("give --angles or --angle-step, not both");
  if (!options.angle_step && options.first_angle != 0)
    throw UsageError("--first-angle needs --angle-step");
  // An earlier result is passed over. A frame stays an input, which no output may replace.
  std::vector<std::filesystem::path> results = outputs;
  std::erase_if(results, is_one_of_a_series);
  ScanFiles files =
      read_scan(inputs, options, results, option_fields().parse(pick(settings, {"bin"})).bin, log);
  const bool sinogram_order = is_set(settings, "sinogram_order");
  settings.erase("sinogram_order");
  if (files.flips.left_right && settings.contains("center"))
    log.warn("the file's detector is flipped, so center counts the columns from the other side");
  if (!pick(settings, {"stop_at", "try_centers", "rows"}).empty()) files.geometry.erase("fsc");
  settings.merge(geometry_of(files, settings));
  OpenScan opened{{.planes = {files.exposures}, .absorptions = files.absorptions},
                  std::move(settings),
                  files.sources,
                  files.row_labels};
  if (files.all_bins && sinogram_order)
    throw UsageError("sinogram_order: for azint's curves, use turns_first");
  if (!options.second_scan.empty()) add_second_scan(options, files, opened, log);
  opened.scan = arranged(opened.scan, sinogram_order);

  const Exposures& exposures = opened.scan.planes[0];
  fill_in_angles(files, exposures.projections->count(), options, opened.settings, log);
  if (files.unit == AngleUnit::degrees && is_set(opened.settings, "radians"))
    throw UsageError("--radians: the file says that its angles are degrees");
  if (files.unit == AngleUnit::radians) opened.settings["radians"] = true;
  opened.scan.angles = to_array(files.angles, {files.angles.size()});
  if (files.all_bins) prepare_for_curves(files.all_bins, opened, log);
  log.info("{} projections of {}, {} flats and {} darks", exposures.projections->count(),
           shape_text(exposures.projections->shape()),
           exposures.flats ? exposures.flats->count() : 0,
           exposures.darks ? exposures.darks->count() : 0);
  return opened;
}

Job open(const FileRunRequest& request) {
  const OpenScan opened = open_scan(request.inputs, request.file_options, request.settings,
                                    {request.output, request.png}, request.log());
  const Data inputs = inputs_of(opened.scan);
  return {.inputs = inputs.arrays,
          .settings = opened.settings,
          .metadata = opened.row_labels,
          .sources = opened.sources,
          .stacks = inputs.stacks,
          .recorded = pick(request.settings, {"sinogram_order"})};
}

// The two middle rows, as a scan of their own.
Job sample(Job job, const Result& result) {
  const Problem problem(job.settings, scan_among(job.data(), false), {});
  const std::size_t count = std::min<std::size_t>(problem.rows.count, 2), bin = problem.bin[0];
  const Range rows{problem.rows.first + (problem.rows.count - count) / 2, count};
  job.stacks.erase("absorptions");
  for (const auto& [name, stack] : std::exchange(job.stacks, {}))
    job.inputs[name] =
        read_stack({{select_rows(stack.runs[0], indices_in({rows.first * bin, count * bin}))}});
  for (const char* name : {"rows", "align", "fsc", "bits", "value_range", "try_centers"})
    job.settings.erase(name);
  if (problem.needs_axis()) {
    const Centres centres =
        problem.centres(problem.binned_column(std::get<double>(result.figures.at("center"))));
    job.settings["center"] =
        problem.detector_column(centres.of_slices[rows.first - problem.rows.first]);
    job.settings["tilt"] = result.figures.at("tilt");
  }
  return job;
}

}  // namespace

SharedFrames ScanFiles::open(const std::vector<std::string>& inputs, const Log& log) {
  if (inputs.empty()) return nullptr;
  const ImageSeries series = open_images(inputs, log);
  if (series.runs[0]->count() != series.count()) {
    const FrameSource& odd = *series.runs[1];
    fail<DataError>("{}: holds {}, unlike other frames; expected one type", odd.name(0),
                    dtype_name(odd.dtype()));
  }
  sources.insert(sources.end(), series.files.begin(), series.files.end());
  return series.runs[0];
}

std::vector<double> ScanFiles::read_numbers(const std::string& source, const Log& log) {
  Job job;
  const Array numbers = read_plain_angles_input(source, job, log);
  sources.insert(sources.end(), job.sources.begin(), job.sources.end());
  return to_vector<double>(numbers);
}

void ScanFiles::read_angles(const std::string& source, const Log& log) {
  Job job;
  angles = to_vector<double>(read_angles_input(source, job, log));
  sources.insert(sources.end(), job.sources.begin(), job.sources.end());
  const Location location = locate(source);
  unit = job.settings.contains("radians") ? AngleUnit::radians : AngleUnit::unstated;
  if (!location.path.empty() && image_format(InputFile(location.file)) == ImageFormat::hdf5)
    unit = unit_of_angles(Hdf5File(location.file).dataset(location.path));
}

FileInterface file_interface() {
  return {.input_name = "SCAN",
          .input_help =
              "A Data Exchange or NXtomo file, FILE::/path, a folder or files of images, "
              "azint's curves, or ptycho's series",
          .takes_several_inputs = true,
          .fields = file_option_fields().fields(),
          .common_names = {{"darks", "dark"}, {"flats", "flat"}},
          .open = open,
          .make_writer = make_slice_writer,
          .sample = sample,
          .other_endings = {{".tif", ".tiff", ".edf", ".npy"}},
          .results = result_files(),
          .usual_flags = "center rows rings zingers paganin energy distance pixel-size bin",
          .example = "tomogram.h5 -o slices.h5"};
}

}  // namespace beamcl::tomo
