#include "physics/detector/geometry.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "physics/constants.hpp"

namespace beamcl {

DetectorPose DetectorPose::from_fit2d(std::span<const double> fit2d,
                                      const std::array<double, 2>& pixel) {
  const double direct = fit2d[0] * 1e-3;
  const double tilt = fit2d[3] / degrees_per_radian;
  const double plane = fit2d[4] / degrees_per_radian;
  return {.distance = direct * std::cos(tilt),
          .poni1 = fit2d[2] * pixel[0] - direct * std::sin(tilt) * std::sin(plane),
          .poni2 = fit2d[1] * pixel[1] - direct * std::sin(tilt) * std::cos(plane),
          .rot1 = -std::atan(std::tan(tilt) * std::cos(plane)),
          .rot2 = std::asin(std::sin(tilt) * std::sin(plane))};
}

Geometry::Geometry(Detector detector, const DetectorPose& pose)
    : detector_(std::move(detector)), pose_(pose), mirror_(detector_.mirror()) {
  const double c1 = std::cos(pose.rot1), c2 = std::cos(pose.rot2), c3 = std::cos(pose.rot3);
  const double s1 = std::sin(pose.rot1), s2 = std::sin(pose.rot2), s3 = std::sin(pose.rot3);
  axes_ = {Ray{c2 * c3, c2 * s3, s2}, Ray{c3 * s1 * s2 - c1 * s3, c1 * c3 + s1 * s2 * s3, -c2 * s1},
           Ray{-c1 * c3 * s2 - s1 * s3, c3 * s1 - c1 * s2 * s3, c1 * c2}};
}

bool Detector::looks_like_dectris() const {
  const auto alike = model_of_shape(shape);
  return model || (alike && std::abs(alike->pixel / pixel[0] - 1) < 0.01);
}

void Geometry::visit_corners(const RayVisitor& visit) const {
  visit_grid(true, visit);
}

void Geometry::visit_centres(const RayVisitor& visit) const {
  visit_grid(false, visit);
}

Array Geometry::area_factors() const {
  return detector_.distortion ? detector_.distortion->area_factors(mirror_) : Array();
}

void Geometry::visit_grid(bool corners, const RayVisitor& visit) const {
  const std::size_t extra = corners ? 1 : 0;
  const std::size_t columns = detector_.shape[1] + extra;
  Displacement shift;
  if (detector_.distortion)
    shift = corners ? detector_.distortion->at_corners(mirror_)
                    : detector_.distortion->at_centres(mirror_);
  const double* shift_x = detector_.distortion ? shift.x.values<double>().data() : nullptr;
  const double* shift_y = detector_.distortion ? shift.y.values<double>().data() : nullptr;
  const auto coordinate = [&](std::size_t index, std::size_t axis, bool is_mirrored) {
    const double stored = static_cast<double>(index) + (corners ? 0 : 0.5);
    return is_mirrored ? static_cast<double>(detector_.shape[axis]) - stored : stored;
  };
  parallel_pieces(detector_.shape[0] + extra, 32, [&](Range rows) {
    const auto [down, across, normal] = axes_;
    std::vector<Ray> rays(columns);
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      const double u = coordinate(row, 0, mirror_.rows);
      for (std::size_t column = 0; column < columns; ++column) {
        const std::size_t i = row * columns + column;
        const double v = coordinate(column, 1, mirror_.columns);
        double a = (u + (shift_y ? shift_y[i] : 0)) * detector_.pixel[0] - pose_.poni1;
        double b = (v + (shift_x ? shift_x[i] : 0)) * detector_.pixel[1] - pose_.poni2;
        if (detector_.parallax) {
          const double share =
              detector_.parallax->entry_share(std::sqrt(a * a + b * b), pose_.distance);
          a *= share;
          b *= share;
        }
        rays[column] = {a * down.t1 + b * across.t1 + pose_.distance * normal.t1,
                        a * down.t2 + b * across.t2 + pose_.distance * normal.t2,
                        a * down.t3 + b * across.t3 + pose_.distance * normal.t3};
      }
      visit(row, rays);
    }
  });
}

}  // namespace beamcl
