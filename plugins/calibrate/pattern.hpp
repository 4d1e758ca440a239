// An image of rings, and where its pixels lie in the detector's plane.
#pragma once

#include "calibrate/pose.hpp"

namespace beamcl::calibrate {

class Pattern {
 public:
  // The image is float32, with NaN where it is not valid. `quantum` is the value of one count, or
  // 0.
  Pattern(const Detector& detector, Array image, double quantum);

  std::size_t rows() const { return image_.shape()[0]; }
  std::size_t columns() const { return image_.shape()[1]; }
  std::span<const float> values() const { return image_.values<float>(); }
  double quantum() const { return quantum_; }

  // Pixel (i, j) has its centre at (i, j).
  Place place_of(double row, double column) const;
  // A short way in the plane, as rows and columns; and back.
  Place in_pixels(Place way) const {
    return {way.real() / pitch_.real(), way.imag() / pitch_.imag()};
  }
  Place in_plane(Place way) const {
    return {way.real() * pitch_.real(), way.imag() * pitch_.imag()};
  }

  // The unit of length, in metres: the pixel's shorter side.
  double pixel() const { return pixel_; }
  double diagonal() const {
    return length_of(in_plane({static_cast<double>(rows()), static_cast<double>(columns())}));
  }
  Place middle() const {
    return place_of(static_cast<double>(rows()) / 2, static_cast<double>(columns()) / 2);
  }
  Cones cones(const Pose& pose) const { return Cones(pose, parallax_); }
  // Valid pixels from all over the image, edges included.
  const std::vector<Place>& spread() const { return spread_; }

 private:
  Array image_;
  double quantum_;
  double pixel_;
  // Negative along a mirrored axis.
  Place pitch_;
  Place origin_;
  std::optional<Displacement> displacement_;
  std::optional<Parallax> parallax_;
  std::vector<Place> spread_;
};

}  // namespace beamcl::calibrate
