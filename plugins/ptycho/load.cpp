#include "load.hpp"

#include "array_file.hpp"
#include "elements.hpp"
#include "image_formats.hpp"
#include "image_series.hpp"

namespace beamcl::ptycho {
namespace {

// Gives the object pixel. In the far field that is wavelength x distance / the detector's size; in
// the near field, the detector's pixel over the magnification.
Pair add_geometry(ScanFile scan, const LoadOptions& options, const Shape& shape,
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
  Pair pixel{};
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

ArrayFile read_side_file(const std::string& source, Job& job,
                         const std::vector<std::string>& usual_paths = {}) {
  ArrayFile read = read_array_file(source, usual_paths);
  job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
  return read;
}

Array read_probe(const std::string& source, const Pair& pixel, const Shape& shape, Job& job) {
  ArrayFile probe = read_side_file(source, job, {"/entry/probe/data", "/entry_last/probe/data"});
  if (!probe.dataset || element_count(probe.array.shape()) % element_count(shape) != 0) {
    return probe.array;
  }
  // As beamcl and PtyPy store it, beside the probe.
  const std::string group = probe.dataset->path().substr(0, probe.dataset->path().rfind('/'));
  if (const auto stored = probe.dataset->file().find({group + "/pixel_size", group + "/_psize"})) {
    const auto size = to_vector<double>(stored->read());
    if (!size.empty() && std::max(std::abs(size.front() / pixel[0] - 1),
                                  std::abs(size.back() / pixel[1] - 1)) > 0.01) {
      fail<DataError>(
          "{}: the probe's pixel is {:.4g} x {:.4g} nm, but this scan's is {:.4g} x {:.4g} nm; "
          "resample the probe, or give none",
          source, size.front() * 1e9, size.back() * 1e9, pixel[0] * 1e9, pixel[1] * 1e9);
    }
  }
  return probe.array;
}

// Either mask may hold one frame or all.
void add_mask(const Array& mask, const std::string& source, const Shape& shape, Arrays& inputs) {
  const Shape frame{shape[1], shape[2]};
  if (mask.shape() != frame && mask.shape() != shape &&
      mask.shape() != Shape{1, shape[1], shape[2]}) {
    fail<DataError>("{}: the mask is {} but the frames are {}", source, shape_text(mask.shape()),
                    shape_text(frame));
  }
  Array larger = mask.size() == element_count(frame) ? mask.reshaped(frame) : mask;
  if (inputs.contains("mask")) {
    Array smaller = inputs["mask"];
    if (smaller.size() > larger.size()) std::swap(smaller, larger);
    const auto bits = larger.values<std::uint8_t>();
    const auto more = smaller.values<std::uint8_t>();
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] |= more[i % more.size()];
  }
  inputs["mask"] = larger;
}

Array mask_from_weights(const std::vector<Dataset>& stacks, const Shape& shape) {
  constexpr std::size_t samples_at_once = 1 << 24;
  Array mask(DType::uint8, shape);
  auto* next = mask.values<std::uint8_t>().data();
  for (const Dataset& weights : stacks) {
    const std::size_t at_once = ceil_div(samples_at_once, shape[1] * shape[2]);
    for (const Range part : pieces({0, weights.shape()[0]}, at_once)) {
      Array values(DType::float32, {part.count, shape[1], shape[2]});
      weights.read_rows(part, values.dtype(), values.data());
      for (const float weight : values.values<float>()) *next++ = weight > 0 ? 0 : 1;
    }
  }
  // Usually every frame has the same.
  const std::size_t frame = shape[1] * shape[2];
  const auto bits = mask.values<std::uint8_t>();
  const bool constant =
      std::equal(bits.begin() + static_cast<std::ptrdiff_t>(frame), bits.end(), bits.begin());
  return constant ? take(mask, {0}) : mask;
}

void add_side_inputs(const ScanFile& scan, const LoadOptions& options, const std::string& file,
                     const Shape& shape, Job& job) {
  Arrays& inputs = job.inputs;
  inputs = scan.extras;
  if (inputs.erase("mask") > 0) add_mask(scan.extras.at("mask"), file, shape, inputs);
  if (!scan.weights.empty()) add_mask(mask_from_weights(scan.weights, shape), file, shape, inputs);
  if (!options.mask.empty()) {
    const Array given = read_side_file(options.mask, job).array;
    add_mask(mask_where(given, [](double bad) { return bad != 0; }), options.mask, shape, inputs);
  }
  if (!options.dark.empty()) inputs["dark"] = read_side_file(options.dark, job).array;
  if (inputs.contains("dark") && inputs["dark"].size() == 1) {
    const double level = to_vector<double>(inputs["dark"])[0];
    inputs["dark"] = to_array(std::vector(shape[1] * shape[2], level), {shape[1], shape[2]});
  }
}

// Here, where the frames still have the scan's own numbers.
void check_monitor(const Arrays& inputs, const std::vector<std::size_t>& kept,
                   const std::string& file) {
  if (!inputs.contains("monitor") || inputs.at("monitor").size() != kept.size()) return;
  const auto monitor = to_vector<double>(inputs.at("monitor"));
  std::vector<std::string> bad;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!(std::isfinite(monitor[i]) && monitor[i] > 0)) bad.push_back(std::to_string(kept[i]));
  }
  if (bad.empty()) return;
  fail<DataError>("{}: the monitor is not positive in some frames; --exclude {} leaves them out",
                  file, joined(bad, ","));
}

void add_positions(const ScanFile& scan, const std::vector<std::size_t>& kept, const Pair& pixel,
                   const std::string& file, Job& job) {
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

// What is in the detector's pixels follows the frames.
void cut_side_inputs(const DetectorWindow& window, std::size_t bin, Arrays& inputs) {
  if (window.changes_nothing()) return;
  for (auto& [name, array] : inputs) {
    const Shape& shape = array.shape();
    const bool is_detectors =
        shape.size() >= 2 && Shape(shape.end() - 2, shape.end()) == window.detector();
    if (!is_detectors || (name != "mask" && name != "dark" && name != "efficiency")) continue;
    array = window.cut(array);
    if (name == "mask") array = mask_where(array, [](double bad) { return bad != 0; });
    if (name != "efficiency") continue;
    for (double& value : array.values<double>()) value /= static_cast<double>(bin * bin);
  }
}

// Those that go frame by frame. A growing scan's may be ahead of its frames.
void select_side_inputs(const std::vector<std::size_t>& kept, std::size_t count, bool is_growing,
                        Arrays& inputs) {
  if (inputs.contains("mask") && inputs["mask"].shape().size() == 3 &&
      kept.size() != inputs["mask"].shape()[0])
    inputs["mask"] = take(inputs["mask"], kept);
  if (!inputs.contains("monitor")) return;
  Array& monitor = inputs["monitor"];
  if (monitor.size() == count || is_growing)
    monitor = take(monitor.reshaped({monitor.size()}), kept);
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

Loader::Loader(std::vector<std::string> inputs, const Settings& options)
    : inputs_(std::move(inputs)),
      options_(checked_load_options(options)),
      selection_(options_.exclude, options_.follow) {
  for (const auto& [name, value] : options) {
    // A given mask adds to the scan's.
    if (name != "mask" && !value_text(value).empty()) replaced_.insert(name);
  }
}

ScanFile Loader::open(Job& job, const Log& log) {
  const Location location = locate(inputs_[0]);
  const bool has_list = !options_.positions.empty();
  std::error_code ignored;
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
    if (file) read_nexus_geometry(*file, replaced_, scan);
  }
  scan.file = file;
  if (!has_list) return scan;
  scan.positions.clear();
  for (const auto& [x, y] : read_position_list(options_.positions, options_.position_unit,
                                               options_.follow && !has_ended_))
    scan.positions.push_back(scan.window_at({x, y, 0}));
  job.sources.push_back(locate(options_.positions).file);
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
  const Pair middle{middle_of(0), middle_of(1)};
  Pair centre = middle;
  if (!options_.center.empty()) {
    centre = {options_.center[0], options_.center[1]};
    if (std::min(centre[0], centre[1]) < 0 || centre[0] > static_cast<double>(detector[0]) ||
        centre[1] > static_cast<double>(detector[1])) {
      fail<UsageError>("--center: {:g} {:g} is off the detector, which is {}", centre[0], centre[1],
                       shape_text(detector));
    }
  } else if (!options_.crop.empty() && !options_.near_field) {
    centre = scan.centre > Pair{}
                 ? scan.centre.value()
                 : selection_.find_centre(scan, count,
                                          inputs.contains("mask") ? inputs.at("mask") : Array());
    log.info("the beam is at row {:.1f}, column {:.1f}", centre[0], centre[1]);
  } else if (scan.centre > Pair{} && !options_.near_field) {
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
  add_side_inputs(scan, options_, name, shape, job);
  if (!window_) window_ = choose_window(scan, count, inputs, log);
  const Shape size = window_->shape();
  const Pair pixel = add_geometry(scan, options_, size, name, job.settings);
  cut_side_inputs(*window_, options_.bin, inputs);
  if (!window_->changes_nothing() && inputs.erase("probe") > 0)
    log.warn("the scan's probe is not used: it is for other pixels");
  if (!options_.probe.empty()) inputs["probe"] = read_probe(options_.probe, pixel, size, job);
  if (!options_.probe_support.empty())
    inputs["probe_support"] = read_side_file(options_.probe_support, job).array;

  selection_.read(scan, count, *window_, inputs.contains("mask") ? inputs.at("mask") : Array());
  const std::vector<std::size_t>& kept = selection_.kept();
  if (kept.empty()) fail<DataError>("{}: holds no frame", name);
  selection_.add_frames(inputs);
  select_side_inputs(kept, count, options_.follow, inputs);
  // Only reading shows which files lie behind the frames.
  if (scan.file) std::ranges::copy(scan.file->linked_files(), std::back_inserter(job.sources));
  check_monitor(inputs, kept, name);
  add_positions(scan, kept, pixel, name, job);

  log.info("{} frames of {} x {}{}; object pixel {:.4g} x {:.4g} nm", kept.size(), size[0], size[1],
           options_.exclude.empty() ? "" : fmt::format(" ({} left out)", count - kept.size()),
           pixel[0] * 1e9, pixel[1] * 1e9);
  for (const auto& extra : scan.extras) {
    if (inputs.contains(extra.first)) log.info("using the scan's {}", extra.first);
  }
  return job;
}

}  // namespace beamcl::ptycho
