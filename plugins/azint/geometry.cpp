#include "geometry.hpp"

#include <cmath>

#include "parallel.hpp"

namespace beamcl::azint {
namespace {

void require_shape(const Shape& found, const Shape& expected, const std::string& detector) {
  if (found == expected) return;
  std::string hint = "Check the geometry; for part of a detector, use the detector \"generic\".";
  if (const auto other = model_of_shape(found)) {
    hint = fmt::format("That is the shape of the {}.", other->name);
  } else if (expected[0] % found[0] == 0 && expected[1] % found[1] == 0) {
    hint =
        "For binned frames, give their pixel1, pixel2 and detector_shape, and the detector "
        "\"generic\".";
  }
  fail<DataError>("the frames have the shape {}, but {} has {}.\n{}", shape_text(found), detector,
                  shape_text(expected), hint);
}

}  // namespace

Geometry::Geometry(const Options& options, const Arrays& inputs, const Shape& shape, const Log& log)
    : shape_(shape),
      model_(find_model(options.detector)),
      mirror_{options.orientation <= 2, options.orientation == 1 || options.orientation == 4} {
  if (!options.distance && options.fit2d.empty()) {
    throw UsageError(
        "the geometry is missing: give a .poni file, a distance, or Fit2D's parameters");
  }
  if (model_) require_shape(shape, model_->shape, "the " + model_->name);
  if (const Numbers& given = options.detector_shape; !given.empty()) {
    require_shape(shape, {std::size_t(given[0]), std::size_t(given[1])}, "the geometry's detector");
  }
  distortion_ = Distortion::from(inputs, shape);
  find_pixels(options);
  place(options);
  warn_of_odd_units(log);
}

// The longest small-angle cameras are 40 m, and the largest X-ray pixels below 2 mm.
void Geometry::warn_of_odd_units(const Log& log) const {
  if (const double pixel = std::max(pixel_[0], pixel_[1]); pixel > 0.01)
    log.warn("a pixel is {:g} m wide; pixel1 and pixel2 are in metres", pixel);
  else if (const double far = std::max(std::abs(poni_[0]), std::abs(poni_[1])); far > 10)
    log.warn("the PONI is {:g} m from the first pixel; poni1 and poni2 are in metres", far);
  if (distance_ > 45) log.warn("the detector is {:g} m away; distance is in metres", distance_);
}

void Geometry::find_pixels(const Options& options) {
  auto known = distortion_ ? distortion_->pixel_size() : std::nullopt;
  if (model_) known = {model_->pixel, model_->pixel};
  if (model_ && options.pixel1 && std::abs(*options.pixel1 / model_->pixel - 1) > 0.05) {
    fail<UsageError>("pixel1 is {} m, but the pixels of the {} are {} m", *options.pixel1,
                     model_->name, model_->pixel);
  }
  if (options.pixel1) {
    pixel_ = {*options.pixel1, options.pixel2.value_or(*options.pixel1)};
  } else if (known && (*known)[0] > 0 && (*known)[1] > 0) {
    pixel_ = {(*known)[0], options.pixel2.value_or((*known)[1])};
  } else if (options.detector.empty()) {
    throw UsageError("the pixel size is missing: give pixel1, or name a detector");
  } else {
    fail<UsageError>("the pixel size of the detector \"{}\" is not known: give pixel1 and pixel2",
                     options.detector);
  }
}

void Geometry::place(const Options& options) {
  distance_ = options.distance.value_or(0);
  poni_ = {options.poni1, options.poni2};
  double rot1 = options.rot1;
  double rot2 = options.rot2;
  if (const Numbers& fit2d = options.fit2d; !fit2d.empty()) {
    if (options.distance || options.poni1 != 0 || options.poni2 != 0 || rot1 != 0 || rot2 != 0) {
      throw UsageError(
          "give the geometry as Fit2D's parameters or as a distance and PONI, not both");
    }
    if (fit2d[0] <= 0 || std::abs(fit2d[3]) >= 90) {
      fail<UsageError>(
          "fit2d: expected a distance above 0 mm and a tilt below 90 deg, found {} and {}",
          fit2d[0], fit2d[3]);
    }
    const double direct = fit2d[0] * 1e-3;
    const double tilt = fit2d[3] / degrees_per_radian;
    const double plane = fit2d[4] / degrees_per_radian;
    distance_ = direct * std::cos(tilt);
    poni_ = {fit2d[2] * pixel_[0] - direct * std::sin(tilt) * std::sin(plane),
             fit2d[1] * pixel_[1] - direct * std::sin(tilt) * std::cos(plane)};
    rot1 = -std::atan(std::tan(tilt) * std::cos(plane));
    rot2 = std::asin(std::sin(tilt) * std::sin(plane));
  }
  const double c1 = std::cos(rot1), c2 = std::cos(rot2), c3 = std::cos(options.rot3);
  const double s1 = std::sin(rot1), s2 = std::sin(rot2), s3 = std::sin(options.rot3);
  axes_ = {Ray{c2 * c3, c2 * s3, s2}, Ray{c3 * s1 * s2 - c1 * s3, c1 * c3 + s1 * s2 * s3, -c2 * s1},
           Ray{-c1 * c3 * s2 - s1 * s3, c3 * s1 - c1 * s2 * s3, c1 * c2}};
}

bool Geometry::looks_like_dectris() const {
  const auto alike = model_of_shape(shape_);
  return model_ || (alike && std::abs(alike->pixel / pixel_[0] - 1) < 0.01);
}

void Geometry::visit_corners(const RayVisitor& visit) const {
  visit_grid(true, visit);
}

void Geometry::visit_centres(const RayVisitor& visit) const {
  visit_grid(false, visit);
}

Array Geometry::area_factors() const {
  return distortion_ ? distortion_->area_factors(mirror_) : Array();
}

void Geometry::visit_grid(bool corners, const RayVisitor& visit) const {
  const std::size_t extra = corners ? 1 : 0;
  const std::size_t columns = shape_[1] + extra;
  Displacement shift;
  if (distortion_)
    shift = corners ? distortion_->at_corners(mirror_) : distortion_->at_centres(mirror_);
  const double* shift_x = distortion_ ? shift.x.values<double>().data() : nullptr;
  const double* shift_y = distortion_ ? shift.y.values<double>().data() : nullptr;
  const auto coordinate = [&](std::size_t index, std::size_t axis, bool is_mirrored) {
    const double stored = static_cast<double>(index) + (corners ? 0 : 0.5);
    return is_mirrored ? static_cast<double>(shape_[axis]) - stored : stored;
  };
  parallel_pieces(shape_[0] + extra, 32, [&](Range rows) {
    const auto [down, across, normal] = axes_;
    std::vector<Ray> rays(columns);
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      const double u = coordinate(row, 0, mirror_.rows);
      for (std::size_t column = 0; column < columns; ++column) {
        const std::size_t i = row * columns + column;
        const double v = coordinate(column, 1, mirror_.columns);
        const double a = (u + (shift_y ? shift_y[i] : 0)) * pixel_[0] - poni_[0];
        const double b = (v + (shift_x ? shift_x[i] : 0)) * pixel_[1] - poni_[1];
        rays[column] = {a * down.t1 + b * across.t1 + distance_ * normal.t1,
                        a * down.t2 + b * across.t2 + distance_ * normal.t2,
                        a * down.t3 + b * across.t3 + distance_ * normal.t3};
      }
      visit(row, rays);
    }
  });
}

}  // namespace beamcl::azint
