// The detector's place, in the numbers that rings fix best. All lengths are in pixels.
#pragma once

#include <complex>

#include "base/vector_trig.hpp"
#include "physics/detector/geometry.hpp"

namespace beamcl::calibrate {

// In the detector's plane: pyFAI's first axis is the real part, and its second the imaginary.
using Place = std::complex<double>;

inline double dot(Place a, Place b) {
  return a.real() * b.real() + a.imag() * b.imag();
}

// std::abs guards against overflow, which is slow.
inline double length_of(Place a) {
  return std::sqrt(dot(a, a));
}

struct Pose {
  // `pixel` is in metres.
  static Pose from_poni(const DetectorPose& poni, double pixel) {
    const Place slope(std::tan(poni.rot2) / std::cos(poni.rot1), -std::tan(poni.rot1));
    return {(Place(poni.poni1, poni.poni2) + poni.distance * slope) / pixel, slope,
            poni.distance * std::sqrt(1 + dot(slope, slope)) / pixel};
  }
  DetectorPose to_poni(double pixel) const {
    return {height() * pixel, foot().real() * pixel, foot().imag() * pixel,
            -std::atan(slope.imag()), std::asin(slope.real() * height() / distance)};
  }

  // The sample's distance from the plane, and the point under it.
  double height() const { return distance / std::sqrt(1 + dot(slope, slope)); }
  Place foot() const { return centre - height() * slope; }

  // Where the beam meets the plane.
  Place centre;
  // The beam's run in the plane for each unit along the normal, which is the tilt's tangent.
  Place slope;
  // From the sample to the centre.
  double distance = 0;
};

struct Scattering {
  // How far outside a ring the place lies.
  double offset_from(double ring_angle) const { return (angle - ring_angle) / rate; }

  // 2 theta, and its rise for each pixel in the direction `outwards`.
  double angle;
  double rate;
  Place outwards;
};

// The cones about the beam, as they cut the detector.
class Cones {
 public:
  // The parallax is in pixels.
  explicit Cones(const Pose& pose, const std::optional<Parallax>& parallax = {})
      : foot_(pose.foot()),
        height_(pose.height()),
        beam_ahead_(height_ / pose.distance),
        beam_along_(pose.slope * beam_ahead_),
        parallax_(parallax) {}

  Scattering at(Place place) const {
    Place ray = place - foot_;
    if (parallax_) ray *= parallax_->entry_share(length_of(ray), height_);
    const double squared = dot(ray, ray) + height_ * height_;
    const double ahead = dot(beam_along_, ray) + beam_ahead_ * height_;
    const Place sideways = beam_ahead_ * ray - height_ * beam_along_;
    const double twist = beam_along_.real() * ray.imag() - beam_along_.imag() * ray.real();
    const double across = std::sqrt(dot(sideways, sideways) + twist * twist);
    // The gradient of 2 theta, times squared * across.
    const Place rise = ahead * ray - squared * beam_along_;
    const double size = length_of(rise) + 1e-9;
    return {angle_of(across, ahead), size / (squared * across + 1e-9 * std::sqrt(squared)),
            rise / size};
  }

 private:
  Place foot_;
  double height_;
  double beam_ahead_;
  Place beam_along_;
  std::optional<Parallax> parallax_;
};

}  // namespace beamcl::calibrate
