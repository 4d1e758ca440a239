#include "plugin/detector_options.hpp"

#include <algorithm>
#include <cmath>

#include "base/cached.hpp"
#include "ops/rebin/pixel_maps.hpp"
#include "physics/constants.hpp"
#include "physics/detector/binning.hpp"
#include "physics/material.hpp"

namespace beamcl {
namespace {

void require_shape(const Shape& found, const Shape& expected, const std::string& detector) {
  if (found == expected) return;
  std::string hint = "Check the geometry; for part of a detector, use the detector \"generic\".";
  if (const auto other = model_of_shape(found)) {
    hint = fmt::format("That is the shape of the {}.", other->name);
  } else if ((expected[0] % found[0] == 0 && expected[1] % found[1] == 0) ||
             (found[0] % expected[0] == 0 && found[1] % expected[1] == 0)) {
    hint =
        "For binned frames, give their pixel1, pixel2 and detector_shape, and the detector "
        "\"generic\".";
  }
  fail<DataError>("the frames have the shape {}, but {} has {}.\n{}", shape_text(found), detector,
                  shape_text(expected), hint);
}

std::array<double, 2> pixel_size_of(const DetectorOptions& options, const Detector& detector) {
  const auto& model = detector.model;
  auto known = detector.distortion ? detector.distortion->pixel_size() : std::nullopt;
  if (const auto sensor = find_binned_sensor(options.detector); sensor && !known)
    known = sensor->pixel_of(detector.shape);
  if (model) known = {model->pixel, model->pixel};
  if (model && options.pixel1 && std::abs(*options.pixel1 / model->pixel - 1) > 0.05) {
    fail<UsageError>("pixel1 is {} m, but the pixels of the {} are {} m", *options.pixel1,
                     model->name, model->pixel);
  }
  if (options.pixel1) return {*options.pixel1, options.pixel2.value_or(*options.pixel1)};
  if (known && (*known)[0] > 0 && (*known)[1] > 0)
    return {(*known)[0], options.pixel2.value_or((*known)[1])};
  if (options.detector.empty())
    throw UsageError("the pixel size is missing: give pixel1, or name a detector");
  fail<UsageError>("the pixel size of the detector \"{}\" is not known: give pixel1 and pixel2",
                   options.detector);
}

// A geometry may have been calibrated at another binning than the frames have.
void follow_binning(const std::string& name, Detector& detector, const Log& log) {
  const Shape& shape = detector.shape;
  if (lower_case(joined(split(name, " _-"), "")).starts_with("mar345") && shape[0] == shape[1]) {
    const bool is_coarse = std::ranges::count(Shape{1200, 1600, 2000, 2300}, shape[0]) > 0;
    const bool is_fine = std::ranges::count(Shape{1800, 2400, 3000, 3450}, shape[0]) > 0;
    if ((is_coarse && detector.pixel[0] < 125e-6) || (is_fine && detector.pixel[0] > 125e-6)) {
      detector.pixel.fill(is_coarse ? 150e-6 : 100e-6);
      log.warn(
          "frames of the shape {} are from another scan mode than the geometry; taking pixels of "
          "{:g} um",
          shape_text(shape), 1e6 * detector.pixel[0]);
    }
  }
  const auto sensor = find_binned_sensor(name);
  if (!sensor || detector.distortion) return;
  const auto own = sensor->pixel_of(shape);
  const auto down = sensor->binning_of(detector.pixel[0]);
  const auto across = sensor->binning_of(detector.pixel[1]);
  if (!own) {
    return log.warn(
        "the frames' shape {} is no binning of the {}; they are taken as its first rows and "
        "columns",
        shape_text(shape), name);
  }
  if (!down || !across) return;
  const std::array factors{std::round((*own)[0] / sensor->pixel) / *down,
                           std::round((*own)[1] / sensor->pixel) / *across};
  if (factors == std::array{1.0, 1.0}) return;
  for (std::size_t axis = 0; axis < 2; ++axis) detector.pixel.at(axis) *= factors.at(axis);
  log.warn(
      "by their shape {}, the frames are binned otherwise than the geometry, so their pixels are "
      "taken as {:.4g} x {:.4g} um; for cropped frames, use the detector \"generic\"",
      shape_text(shape), 1e6 * detector.pixel[0], 1e6 * detector.pixel[1]);
}

void require_pose(const GeometryOptions& options) {
  if (!options.distance && options.fit2d.empty()) {
    throw UsageError(
        "the geometry is missing: give a .poni file, a distance, or Fit2D's parameters");
  }
}

DetectorPose pose_of(const GeometryOptions& options, const std::array<double, 2>& pixel) {
  const Numbers& fit2d = options.fit2d;
  if (fit2d.empty()) {
    return {options.distance.value_or(0),
            options.poni1,
            options.poni2,
            options.rot1,
            options.rot2,
            options.rot3};
  }
  if (options.distance || options.poni1 != 0 || options.poni2 != 0 || options.rot1 != 0 ||
      options.rot2 != 0) {
    throw UsageError("give the geometry as Fit2D's parameters or as a distance and PONI, not both");
  }
  if (fit2d[0] <= 0 || std::abs(fit2d[3]) >= 90) {
    fail<UsageError>(
        "fit2d: expected a distance above 0 mm and a tilt below 90 deg, found {} and {}", fit2d[0],
        fit2d[3]);
  }
  DetectorPose pose = DetectorPose::from_fit2d(fit2d, pixel);
  pose.rot3 = options.rot3;
  return pose;
}

// The longest small-angle cameras are 40 m, and the largest X-ray pixels below 2 mm.
void warn_of_odd_units(const Detector& detector, const DetectorPose& pose, const Log& log) {
  if (const double pixel = std::ranges::max(detector.pixel); pixel > 0.01)
    log.warn("a pixel is {:g} m wide; pixel1 and pixel2 are in metres", pixel);
  else if (const double far = std::max(std::abs(pose.poni1), std::abs(pose.poni2)); far > 10)
    log.warn("the PONI is {:g} m from the first pixel; poni1 and poni2 are in metres", far);
  if (pose.distance > 45)
    log.warn("the detector is {:g} m away; distance is in metres", pose.distance);
}

std::optional<Parallax> parallax_of(const DetectorOptions& options) {
  if (!options.parallax) return std::nullopt;
  if (options.sensor.empty() || !options.wavelength)
    throw UsageError(
        "parallax needs the wavelength, and the sensor's material, such as Si or CdTe");
  // With pyFAI's densities, in g/cm^3.
  static const std::map<std::string, Material> sensors{
      {"si", {"Si", 2.329}},
      {"ge", {"Ge", 5.327}},
      {"se", {"Se", 4.26}},
      {"cdte", {"CdTe", 5.85}},
      {"czt", {"Cd0.9Zn0.1Te", 5.75}},
      {"gaas", {"GaAs", 5.3176}},
      {"gd2o2s", {"Gd2O2S", 7.32}},
      {"bafbr0.85i0.15", {"BaFBr0.85I0.15", 3.18}}};
  const auto found = sensors.find(lower_case(options.sensor));
  if (found == sensors.end()) {
    fail<UsageError>(
        "sensor: unknown material \"{}\"; expected Si, Ge, Se, CdTe, CZT, GaAs, Gd2O2S or "
        "BaFBr0.85I0.15",
        options.sensor);
  }
  return Parallax{found->second.at(metre_kev / *options.wavelength).attenuation,
                  options.sensor_thickness.value_or(HUGE_VAL)};
}

// With the pixels that the geometry was made for.
Detector described_detector(const DetectorOptions& options, const Arrays& inputs,
                            const Shape& shape) {
  Detector detector{
      .shape = shape, .orientation = options.orientation, .model = find_model(options.detector)};
  if (detector.model) require_shape(shape, detector.model->shape, "the " + detector.model->name);
  if (const Numbers& given = options.detector_shape;
      !given.empty() && !find_binned_sensor(options.detector)) {
    require_shape(shape, {std::size_t(given[0]), std::size_t(given[1])}, "the geometry's detector");
  }
  detector.distortion = Distortion::from(inputs, shape);
  detector.pixel = pixel_size_of(options, detector);
  detector.parallax = parallax_of(options);
  return detector;
}

}  // namespace

Detector detector_of(const DetectorOptions& options, const Arrays& inputs, const Shape& shape,
                     const Log& log) {
  Detector detector = described_detector(options, inputs, shape);
  follow_binning(options.detector, detector, log);
  warn_of_odd_units(detector, {}, log);
  return detector;
}

Geometry geometry_of(const GeometryOptions& options, const Arrays& inputs, const Shape& shape,
                     const Log& log) {
  require_pose(options);
  Detector detector = described_detector(options, inputs, shape);
  const DetectorPose pose = pose_of(options, detector.pixel);
  follow_binning(options.detector, detector, log);
  warn_of_odd_units(detector, pose, log);
  return {std::move(detector), pose};
}

Settings completed_geometry(const Settings& given) {
  FieldList<GeometryOptions> fields;
  add_geometry_fields(fields);
  const GeometryOptions options = fields.parse(given);
  require_pose(options);
  Settings all = resolve(fields.fields(), given);
  Detector detector{.shape = whole_numbers(options.detector_shape, "detector_shape"),
                    .model = find_model(options.detector)};
  if (detector.model) detector.shape = detector.model->shape;
  if (!detector.shape.empty())
    all["detector_shape"] = Numbers(detector.shape.begin(), detector.shape.end());
  detector.shape.resize(2, 1);
  const auto pixel = pixel_size_of(options, detector);
  const DetectorPose pose = pose_of(options, pixel);
  all.erase("fit2d");
  return changed(all, {{"pixel1", pixel[0]},
                       {"pixel2", pixel[1]},
                       {"distance", pose.distance},
                       {"poni1", pose.poni1},
                       {"poni2", pose.poni2},
                       {"rot1", pose.rot1},
                       {"rot2", pose.rot2}});
}

Array mask_of(const Detector* detector, const Arrays& inputs, const Shape& shape) {
  Array mask = mask_among(inputs, shape);
  if (!detector || !detector->model) return mask;
  const DetectorModel& model = *detector->model;
  std::vector<std::uint8_t> gaps(shape[1]);
  for (std::size_t column = 0; column < shape[1]; ++column) gaps[column] = model.is_gap(1, column);
  std::uint8_t* masked = mask.values<std::uint8_t>().data();
  for (std::size_t row = 0; row < shape[0]; ++row) {
    const bool is_gap = model.is_gap(0, row);
    for (const std::uint8_t gap : gaps) *masked++ |= gap | is_gap;
  }
  return mask;
}

// For a named detector pyFAI also takes -3 as a marker, at any width and in floats.
PixelValidity valid_values(const Detector* detector, const ValidValueOptions& options,
                           DType dtype) {
  PixelValidity valid = usual_valid_values(dtype, options);
  if (detector && detector->looks_like_dectris())
    valid.top_markers = PixelValidity::of_counts(dtype).top_markers;
  if (!detector || !detector->model) return valid;
  if (dtype == DType::uint8 || dtype == DType::uint16) valid.top_markers = 3;
  if (!valid.dummy && !options.keep_negative) valid.dummy = {-3.5, -0.5};
  return valid;
}

}  // namespace beamcl
