// Where a flat detector's pixels are, seen from the sample. The conventions are pyFAI's.
#pragma once

#include "detector.hpp"
#include "distortion.hpp"
#include "options.hpp"
#include "text.hpp"

namespace beamcl::azint {

// From the sample, in metres: up the rows, along the columns, and along the beam.
struct Ray {
  double t1;
  double t2;
  double t3;
};

// Takes a row of rays, from any thread.
using RayVisitor = std::function<void(std::size_t row, std::span<const Ray> rays)>;

class Geometry {
 public:
  // Throws if something is missing, or does not fit frames of `shape`.
  Geometry(const Options& options, const Arrays& inputs, const Shape& shape, const Log& log);

  const Shape& shape() const { return shape_; }
  const std::optional<DetectorModel>& model() const { return model_; }
  // The frames have the shape and the pixels of a Dectris detector, named or not.
  bool looks_like_dectris() const;
  double distance() const { return distance_; }

  // (rows + 1, columns + 1) rays.
  void visit_corners(const RayVisitor& visit) const;
  void visit_centres(const RayVisitor& visit) const;
  // Empty without a distortion.
  Array area_factors() const;

 private:
  void find_pixels(const Options& options);
  void place(const Options& options);
  void warn_of_odd_units(const Log& log) const;
  void visit_grid(bool corners, const RayVisitor& visit) const;

  Shape shape_;
  std::optional<DetectorModel> model_;
  std::optional<Distortion> distortion_;
  Distortion::Mirror mirror_;
  std::array<double, 2> pixel_{};
  std::array<double, 2> poni_{};
  double distance_ = 0;
  // Rays along the rows, the columns and the normal, each a metre long.
  std::array<Ray, 3> axes_{};
};

}  // namespace beamcl::azint
