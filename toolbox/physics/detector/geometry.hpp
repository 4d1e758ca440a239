// Where a flat detector's pixels are, seen from the sample. The conventions are pyFAI's.
#pragma once

#include "physics/detector/distortion.hpp"
#include "physics/detector/models.hpp"
#include "physics/detector/parallax.hpp"

namespace beamcl {

// From the sample, in metres: up the rows, along the columns, and along the beam.
struct Ray {
  double t1;
  double t2;
  double t3;
};

// Takes a row of rays, from any thread.
using RayVisitor = std::function<void(std::size_t row, std::span<const Ray> rays)>;

// pyFAI's six numbers: the point of normal incidence (PONI) in metres, and rotations in radians.
struct DetectorPose {
  // From Fit2D's distance in mm, beam centre (x, y) in pixels, tilt, and its plane in degrees.
  static DetectorPose from_fit2d(std::span<const double> fit2d, const std::array<double, 2>& pixel);

  double distance = 0;
  double poni1 = 0;
  double poni2 = 0;
  double rot1 = 0;
  double rot2 = 0;
  double rot3 = 0;
};

struct Detector {
  // The frames have the shape and the pixels of a Dectris detector, named or not.
  bool looks_like_dectris() const;
  Distortion::Mirror mirror() const {
    return {orientation <= 2, orientation == 1 || orientation == 4};
  }

  Shape shape;
  // Height and width, in metres.
  std::array<double, 2> pixel{};
  // pyFAI's number, from 1 to 4.
  int orientation = 3;
  std::optional<DetectorModel> model;
  std::optional<Distortion> distortion;
  std::optional<Parallax> parallax;
};

class Geometry {
 public:
  Geometry(Detector detector, const DetectorPose& pose);

  const Shape& shape() const { return detector_.shape; }
  const Detector& detector() const { return detector_; }
  double distance() const { return pose_.distance; }

  // (rows + 1, columns + 1) rays.
  void visit_corners(const RayVisitor& visit) const;
  void visit_centres(const RayVisitor& visit) const;
  // Empty without a distortion.
  Array area_factors() const;

 private:
  void visit_grid(bool corners, const RayVisitor& visit) const;

  Detector detector_;
  DetectorPose pose_;
  Distortion::Mirror mirror_;
  // Rays along the rows, the columns and the normal, each a metre long.
  std::array<Ray, 3> axes_{};
};

}  // namespace beamcl
