#include "ptycho/files/geometry.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "physics/constants.hpp"
#include "ptycho/data/raster.hpp"
#include "ptycho/files/frame_selection.hpp"

namespace beamcl::ptycho {
namespace {

// The user's settings, and then the file's.
Options stated_options(Settings asked, const ScanFile& scan) {
  asked.merge(Settings(scan.settings));
  return option_fields().parse(asked);
}

double plausible(const std::string& file, std::optional<double> metres, const char* what,
                 double lowest, double highest, const char* option) {
  if (!metres) fail<DataError>("{}: the {} is missing; give {}", file, what, option);
  if (!(*metres >= lowest && *metres <= highest)) {
    fail<DataError>("{}: the {} reads as {:.4g} m, which suggests a wrong unit; give {}", file,
                    what, *metres, option);
  }
  return *metres;
}

// In the far field it is wavelength x distance / the detector's size; in the near field, the
// detector's pixel over the magnification.
RowColumn pixel_from_distance(const ScanFile& scan, const LoadOptions& options, const Shape& shape,
                              const std::string& file, Settings& settings) {
  const double wavelength =
      plausible(file, scan.wavelength, "wavelength", 1e-13, 2e-5, "--energy in keV");
  const double distance = plausible(file, scan.distance, "distance", 1e-6, 1e3, "--distance in m");
  const double magnification = 1 + distance / options.focus_distance.value_or(HUGE_VAL);
  RowColumn pixel{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto size =
        scan.detector_pixel ? std::optional(scan.detector_pixel->at(axis)) : std::nullopt;
    const double binned =
        static_cast<double>(options.bin) *
        plausible(file, size, "detector pixel", 1e-9, 1e-2, "--detector-pixel in m");
    pixel.at(axis) = options.near_field
                         ? binned / magnification
                         : wavelength * distance / static_cast<double>(shape[axis]) / binned;
  }
  const double area = wavelength * distance / magnification;
  if (options.near_field)
    settings["propagation"] = Numbers{area / (pixel[0] * pixel[0]), area / (pixel[1] * pixel[1])};
  return pixel;
}

}  // namespace

std::optional<RowColumn> add_geometry(ScanFile scan, const LoadOptions& options,
                                      const Settings& asked, const Shape& shape,
                                      const std::string& file, Settings& settings) {
  const Options stated = stated_options(asked, scan);
  settings.merge(Settings(scan.settings));
  if (options.energy) scan.wavelength = metre_kev / *options.energy;
  if (options.distance) scan.distance = options.distance;
  if (options.detector_pixel)
    scan.detector_pixel = {*options.detector_pixel, *options.detector_pixel};
  if (stated.voltage) {
    if (options.energy) throw UsageError("--energy is for photons, and --voltage for electrons");
    scan.wavelength = electron_wavelength(*stated.voltage);
    if (scan.signal_per_kilovolt)
      settings["detector_gain"] = *scan.signal_per_kilovolt * *stated.voltage;
  }
  if (scan.pixel_angle && scan.wavelength)
    scan.object_pixel =
        *scan.wavelength / (*scan.pixel_angle * static_cast<double>(stack_shape(scan)[2]));
  // Of the object, in metres.
  std::optional<double> window;
  if (options.detector_angle) {
    window = plausible(file, scan.wavelength, "wavelength", 1e-13, 2e-5, "--energy or --voltage") /
             (1e-3 * *options.detector_angle);
  } else if (!stated.scan_step.empty() && !options.distance &&
             (stated.convergence || !scan.object_pixel)) {
    return std::nullopt;
  } else if (scan.object_pixel && !options.distance && !options.near_field) {
    window = *scan.object_pixel * static_cast<double>(stack_shape(scan)[2]);
  } else if (stated.voltage && !scan.distance) {
    fail<DataError>("{}: electrons with a list of positions need --detector-angle", file);
  }
  const auto over = [&](std::size_t length) {
    return window.value_or(0) / static_cast<double>(length * options.bin);
  };
  const RowColumn pixel = window ? RowColumn{over(shape[0]), over(shape[1])}
                                 : pixel_from_distance(scan, options, shape, file, settings);
  if (pixel[0] != pixel[1]) settings["pixel_aspect"] = pixel[0] / pixel[1];
  settings["object_pixel"] = pixel[1];
  if (scan.wavelength && !stated.voltage) settings["wavelength"] = *scan.wavelength;
  return pixel;
}

void place_on_raster(const Settings& asked, bool is_growing, const std::string& file,
                     ScanFile& scan, const Log& log) {
  const Options stated = stated_options(asked, scan);
  if (!stated.voltage)
    fail<DataError>("{}: the electrons' voltage is missing; give --voltage in kV", file);
  if (stated.scan_step.empty())
    fail<DataError>("{}: the scan's step is missing; give --scan-step in m", file);
  Numbers raster = stated.scan_shape.empty() ? Numbers(scan.raster.begin(), scan.raster.end())
                                             : stated.scan_shape;
  Shape frames = stack_shape(scan);
  const bool has_flyback =
      !raster.empty() && raster[0] * (raster[1] + 1) == static_cast<double>(frames[0]);
  if (is_growing && !raster.empty()) {
    frames[0] = static_cast<std::size_t>(raster[0] * raster[1]);
  } else if (has_flyback) {
    log.warn(
        "each line has one frame more than the raster, so its last is left out as the fly-back");
    const auto line = static_cast<std::size_t>(++raster[1]);
    for (std::size_t frame = line - 1; frame < frames[0]; frame += line)
      scan.unplaced.push_back(frame);
  }
  scan.positions = as_pairs(raster_positions(frames, raster));
  scan.positions_are_metres = false;
  scan.position_unit = {stated.scan_step.front(), stated.scan_step.back()};
}

void add_positions(const ScanFile& scan, const std::vector<std::size_t>& kept,
                   const std::optional<RowColumn>& pixel, const std::string& file, Job& job) {
  const RowColumn unit = scan.position_unit ? *scan.position_unit : pixel.value();
  std::vector<double> metres;
  std::vector<double> units;
  for (const std::size_t frame : kept) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double own = scan.positions[frame].at(axis);
      metres.push_back(scan.positions_are_metres ? own : own * unit.at(axis));
      units.push_back(scan.positions_are_metres ? own / unit.at(axis) : own);
      if (std::isfinite(own)) continue;
      fail<DataError>("{0}: position {1} is {2}; --exclude {1} leaves that frame out", file, frame,
                      own);
    }
  }
  job.inputs["positions"] = to_array(units, {kept.size(), 2});
  job.metadata = {
      {"positions", to_array(metres, {kept.size(), 2})},
      {"frame_numbers", to_array<std::int64_t>({kept.begin(), kept.end()}, {kept.size()})}};
  if (pixel) job.metadata["pixel_size"] = as_array({*pixel}).reshaped({2});
}

}  // namespace beamcl::ptycho
