#include "ptycho/files/load.hpp"

#include "base/elements.hpp"
#include "io/formats/image_formats.hpp"
#include "io/series/image_series.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/side_inputs.hpp"

namespace beamcl::ptycho {
namespace {

// Gives the object pixel. In the far field that is wavelength x distance / the detector's size; in
// the near field, the detector's pixel over the magnification.
RowColumn add_geometry(ScanFile scan, const LoadOptions& options, const Shape& shape,
                       const std::string& file, Settings& settings) {
  if (options.energy) scan.wavelength = metre_kev / *options.energy;
  if (options.distance) scan.distance = options.distance;
  if (options.detector_pixel)
    scan.detector_pixel = {*options.detector_pixel, *options.detector_pixel};
  const auto plausible = [&](std::optional<double> metres, const char* what, double lowest,
                             double highest, const char* option) {
    if (!metres) fail<DataError>("{}: the {} is missing; give {}", file, what, option);
    if (!(*metres >= lowest && *metres <= highest)) {
      fail<DataError>("{}: the {} reads as {:.4g} m, which suggests a wrong unit; give {}", file,
                      what, *metres, option);
    }
    return *metres;
  };
  const double wavelength =
      plausible(scan.wavelength, "wavelength", 1e-13, 2e-5, "--energy in keV");
  const double distance = plausible(scan.distance, "distance", 1e-6, 1e3, "--distance in m");
  const double magnification = 1 + distance / options.focus_distance.value_or(HUGE_VAL);
  RowColumn pixel{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto size =
        scan.detector_pixel ? std::optional(scan.detector_pixel->at(axis)) : std::nullopt;
    const double binned = static_cast<double>(options.bin) *
                          plausible(size, "detector pixel", 1e-9, 1e-2, "--detector-pixel in m");
    pixel.at(axis) = options.near_field
                         ? binned / magnification
                         : wavelength * distance / static_cast<double>(shape[axis]) / binned;
  }
  const double area = wavelength * distance / magnification;
  if (options.near_field)
    settings["propagation"] = Numbers{area / (pixel[0] * pixel[0]), area / (pixel[1] * pixel[1])};
  if (pixel[0] != pixel[1]) settings["pixel_aspect"] = pixel[0] / pixel[1];
  return pixel;
}

void add_positions(const ScanFile& scan, const std::vector<std::size_t>& kept,
                   const RowColumn& pixel, const std::string& file, Job& job) {
  std::vector<double> metres;
  std::vector<double> pixels;
  for (const std::size_t frame : kept) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      metres.push_back(scan.positions[frame].at(axis));
      pixels.push_back(metres.back() / pixel.at(axis));
      if (std::isfinite(metres.back())) continue;
      fail<DataError>("{0}: position {1} is {2}; --exclude {1} leaves that frame out", file, frame,
                      metres.back());
    }
  }
  job.inputs["positions"] = to_array(pixels, {kept.size(), 2});
  job.metadata = {
      {"positions", to_array(metres, {kept.size(), 2})},
      {"pixel_size", to_array<double>({pixel[0], pixel[1]}, {2})},
      {"frame_numbers", to_array<std::int64_t>({kept.begin(), kept.end()}, {kept.size()})}};
}

Array mask_among(const Arrays& inputs) {
  return inputs.contains("mask") ? inputs.at("mask") : Array();
}

// A detector's own files. Its geometry, if it states one, is where NeXus has it.
ScanFile read_detector_files(const std::vector<std::string>& inputs, Job& job, const Log& log) {
  const ImageSeries series = open_images(inputs, log);
  if (series.runs.size() > 1)
    fail<DataError>("{}: holds another type of pixel than the first frames",
                    series.runs[1]->name(0));
  job.sources.insert(job.sources.end(), series.files.begin(), series.files.end());
  return {.images = series.runs[0]};
}

}  // namespace

Loader::Loader(std::vector<std::string> inputs, const Settings& options,
               std::optional<double> saturation, const Communicator& processes)
    : inputs_(std::move(inputs)),
      options_(checked_load_options(options)),
      saturation_(saturation),
      selection_(options_.exclude, options_.follow, processes) {
  for (const auto& [name, value] : options) {
    // A given mask adds to the scan's.
    if (name != "mask" && !value_text(value).empty()) replaced_.insert(name);
  }
}

ScanFile Loader::open(Job& job, const Log& log) {
  const Location location = locate(inputs_[0]);
  std::error_code ignored;
  // An archive may hold the positions beside the frames.
  const bool is_archive = lower_case(location.file.extension()) == ".npz";
  const std::string list =
      options_.positions.empty() && is_archive ? location.file.string() : options_.positions;
  const bool has_list = !list.empty();
  if (!options_.position_unit.empty() && !has_list)
    throw UsageError("--position-unit needs --positions");
  std::optional<Hdf5File> file;
  if (!has_list || (!std::filesystem::is_directory(location.file, ignored) &&
                    image_format(InputFile(location.file)) == ImageFormat::hdf5)) {
    file.emplace(location.file, options_.follow ? IfCut::follow : IfCut::refuse);
    is_being_written_ = file->is_being_written();
  }
  ScanFile scan;
  const bool is_ptyd = file && location.path.empty() && file->has("/chunks");
  if (is_ptyd || !has_list || (file && is_cxi(*file))) {
    if (inputs_.size() > 1)
      fail<UsageError>("found {} inputs; expected one scan, or frames with --positions",
                       inputs_.size());
    scan = is_ptyd ? read_ptyd(file.value(), replaced_)
                   : read_cxi(file.value(), location.path, replaced_, log);
  } else {
    if (options_.follow && file) {
      const auto usual = file->find({location.path.empty() ? "/entry/data/data" : location.path});
      scan.frames = {usual ? *usual : file->only_image()};
    } else {
      scan = read_detector_files(inputs_, job, log);
    }
    if (file) read_nexus_geometry(*file, location.path, replaced_, scan, log);
  }
  scan.file = file;
  if (!has_list) return scan;
  scan.positions.clear();
  for (const auto& [x, y] :
       read_position_list(list, options_.position_unit, options_.follow && !has_ended_, log))
    scan.positions.push_back(scan.window_at({x, y, 0}));
  job.sources.push_back(locate(list).file);
  return scan;
}

DetectorWindow Loader::choose_window(const ScanFile& scan, std::size_t count, const Arrays& inputs,
                                     const Log& log) const {
  const Shape stack = stack_shape(scan);
  const Shape detector{stack[1], stack[2]};
  const auto middle_of = [&](std::size_t axis) {
    const std::size_t before = detector[axis] / options_.bin / 2 * options_.bin;
    return static_cast<double>(before) + static_cast<double>(options_.bin - 1) / 2;
  };
  const RowColumn middle{middle_of(0), middle_of(1)};
  RowColumn centre = middle;
  if (!options_.center.empty()) {
    centre = {options_.center[0], options_.center[1]};
    if (std::min(centre[0], centre[1]) < 0 || centre[0] > static_cast<double>(detector[0]) ||
        centre[1] > static_cast<double>(detector[1])) {
      fail<UsageError>("--center: {:g} {:g} is off the detector, which is {}", centre[0], centre[1],
                       shape_text(detector));
    }
  } else if (!options_.crop.empty() && !options_.near_field) {
    centre =
        scan.centre > RowColumn{}
            ? scan.centre.value()
            : find_centre(selection_.sample_pixels(scan, count, mask_among(inputs)), detector[1]);
    log.info("the beam is at row {:.1f}, column {:.1f}", centre[0], centre[1]);
  } else if (scan.centre > RowColumn{} && !options_.near_field) {
    const auto [row, column] = scan.centre.value();
    if (std::max(std::abs(row - middle[0]), std::abs(column - middle[1])) > 1.5) {
      log.warn(
          "the beam is at ({0:g}, {1:g}), off the frames' middle, so the probe must carry that "
          "tilt; --center {0:g} {1:g} moves it",
          row, column);
    }
  }
  return {detector, options_.crop.empty() ? detector : whole_numbers(options_.crop, "--crop"),
          centre, options_.bin};
}

Job Loader::load(const Log& log) {
  Job job;
  const ScanFile scan = open(job, log);
  const std::string name = locate(inputs_[0]).file;
  const Shape shape = stack_shape(scan);
  if (shape[0] != scan.positions.size() && !options_.follow) {
    fail<DataError>("{}: there are {} frames but {} positions", name, shape[0],
                    scan.positions.size());
  }
  std::size_t count = std::min(shape[0], scan.positions.size());
  if (options_.follow && scan.extras.contains("monitor"))
    count = std::min(count, scan.extras.at("monitor").size());
  if (count == 0) fail<DataError>("{}: holds no frame with a position", name);
  Arrays& inputs = job.inputs;
  if (!options_.follow) selection_.leave_out_unwritten(scan, log);
  add_side_inputs(scan, options_, name, shape, job, log);
  if (!window_) {
    window_ = choose_window(scan, count, inputs, log);
    if (options_.bin > 1)
      flagged_ =
          find_flagged_pixels(selection_.sample_pixels(scan, count, mask_among(inputs)), shape[2]);
  }
  mask_stuck_pixels(flagged_, shape, inputs, log);
  // A bin must not hide a saturated pixel, and may rightly pass that value.
  if (const auto limit = saturation_ ? saturation_ : scan.saturation) {
    if (options_.bin > 1) window_->saturation = *limit;
    if (options_.bin == 1) job.settings["saturation"] = *limit;
  }
  const Shape size = window_->shape();
  const RowColumn pixel = add_geometry(scan, options_, size, name, job.settings);
  cut_side_inputs(*window_, options_.bin, inputs);
  if (!window_->changes_nothing() && inputs.erase("probe") > 0)
    log.warn("the scan's probe is not used: it is for other pixels");
  if (!options_.probe.empty()) inputs["probe"] = read_probe(options_.probe, pixel, size, job, log);
  if (!options_.probe_support.empty())
    inputs["probe_support"] = read_side_file(options_.probe_support, job).array;

  selection_.read(scan, count, *window_, mask_among(inputs));
  const std::vector<std::size_t>& kept = selection_.kept();
  if (kept.empty()) fail<DataError>("{}: holds no frame", name);
  selection_.add_frames(inputs);
  select_side_inputs(kept, count, options_.follow, inputs);
  // Only reading shows which files lie behind the frames.
  if (scan.file) std::ranges::copy(scan.file->linked_files(), std::back_inserter(job.sources));
  check_monitor(inputs, kept, name);
  add_positions(scan, kept, pixel, name, job);

  log.info("{} frames of {} x {}{}; object pixel {:.4g} x {:.4g} nm", kept.size(), size[0], size[1],
           options_.exclude.empty() && kept.size() == count
               ? ""
               : fmt::format(" ({} left out)", count - kept.size()),
           pixel[0] * 1e9, pixel[1] * 1e9);
  for (const auto& extra : scan.extras) {
    if (inputs.contains(extra.first)) log.info("using the scan's {}", extra.first);
  }
  return job;
}

}  // namespace beamcl::ptycho
