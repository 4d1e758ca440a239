// From a scan's file and the options about it to the plugin's inputs.
#include <cstring>
#include <numeric>

#include "array_file.hpp"
#include "elements.hpp"
#include "fields.hpp"
#include "files.hpp"
#include "frame_selection.hpp"
#include "scan_file.hpp"

namespace beamcl::ptycho {
namespace {

struct LoadOptions {
  std::string probe;
  std::string mask;
  std::string dark;
  std::string exclude;
  std::optional<double> energy;
  std::optional<double> distance;
  std::optional<double> detector_pixel;
};

const FieldList<LoadOptions>& field_list() {
  static const auto fields =
      FieldList<LoadOptions>()
          .add(&LoadOptions::probe,
               {.name = "probe",
                .help = "A starting probe: a .npy file, an earlier result, or FILE::/path"})
          .add(&LoadOptions::mask,
               {.name = "mask", .help = "More bad pixels, where nonzero: .npy or FILE::/path"})
          .add(&LoadOptions::dark,
               {.name = "dark", .help = "Dark frames in place of the scan's: .npy or FILE::/path"})
          .add(&LoadOptions::exclude,
               {.name = "exclude",
                .help = "Frames to leave out, counted from 0, such as 3,10-12,empty"})
          .add(&LoadOptions::energy, {.name = "energy",
                                      .help = "The photon energy, in place of the scan's",
                                      .unit = "keV",
                                      .lowest = 1e-4,
                                      .highest = 1e4})
          .add(&LoadOptions::distance, {.name = "distance",
                                        .help = "From sample to detector, in place of the scan's",
                                        .unit = "m",
                                        .lowest = 1e-6})
          .add(&LoadOptions::detector_pixel, {.name = "detector_pixel",
                                              .help = "The pixel's size, in place of the scan's",
                                              .unit = "m",
                                              .lowest = 1e-9,
                                              .highest = 1e-2});
  return fields;
}

// (frames, rows, columns) of all the stacks together.
Shape stack_shape(const ScanFile& scan, const std::string& file) {
  Shape shape = scan.frames[0].shape();
  for (const Dataset& stack : scan.frames) {
    const Shape& own = stack.shape();
    if (own.size() != 3 || element_count(own) == 0 || own[1] != shape[1] || own[2] != shape[2]) {
      fail<DataError>("{}: expected a stack of like frames, (frames, rows, columns), found {}",
                      stack.name(), shape_text(own));
    }
    if (&stack != scan.frames.data()) shape[0] += own[0];
  }
  if (shape[0] != scan.positions.size()) {
    fail<DataError>("{}: there are {} frames but {} positions", file, shape[0],
                    scan.positions.size());
  }
  return shape;
}

// wavelength x distance / (pixels x detector pixel), along each axis
Pair object_pixel(ScanFile scan, const LoadOptions& options, const Shape& shape,
                  const std::string& file) {
  if (options.energy) scan.wavelength = kev_metres / *options.energy;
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
  Pair pixel{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto size =
        scan.detector_pixel ? std::optional(scan.detector_pixel->at(axis)) : std::nullopt;
    pixel.at(axis) = wavelength * distance / static_cast<double>(shape[axis + 1]) /
                     plausible(size, "detector pixel", 1e-9, 1e-2, "--detector-pixel in m");
  }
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
  if (!probe.dataset || element_count(probe.array.shape()) % (shape[1] * shape[2]) != 0) {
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
                     const Shape& shape, const Pair& pixel, Job& job) {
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
  if (!options.probe.empty()) inputs["probe"] = read_probe(options.probe, pixel, shape, job);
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

}  // namespace

const std::vector<Field>& load_fields() {
  return field_list().fields();
}

Job load(const std::string& input, const Settings& settings, const Log& log) {
  const LoadOptions options = field_list().parse(settings);
  const Location location = locate(input);
  const Hdf5File file(location.file);
  const bool is_ptyd = location.path.empty() && file.has("/chunks");
  Replaced replaced;
  for (const auto& [name, value] : settings) {
    // A given mask adds to the scan's.
    if (name != "mask" && !value_text(value).empty()) replaced.insert(name);
  }
  const ScanFile scan =
      is_ptyd ? read_ptyd(file, replaced, log) : read_cxi(file, location.path, replaced, log);
  const Shape shape = stack_shape(scan, file.name());
  const Pair pixel = object_pixel(scan, options, shape, file.name());

  Job job;
  add_side_inputs(scan, options, file.name(), shape, pixel, job);
  const Selection selection = read_frames(scan.frames, shape, options.exclude, job.inputs);
  job.inputs["frames"] = selection.frames;
  check_monitor(job.inputs, selection.kept, file.name());
  add_positions(scan, selection.kept, pixel, file.name(), job);
  for (const auto& source : file.linked_files()) job.sources.push_back(source);

  log.info("{} frames of {} x {}{}; object pixel {:.4g} x {:.4g} nm", selection.kept.size(),
           shape[1], shape[2],
           options.exclude.empty()
               ? ""
               : fmt::format(" ({} left out)", shape[0] - selection.kept.size()),
           pixel[0] * 1e9, pixel[1] * 1e9);
  for (const auto& [name, array] : scan.extras) log.info("using the scan's {}", name);
  return job;
}

}  // namespace beamcl::ptycho
