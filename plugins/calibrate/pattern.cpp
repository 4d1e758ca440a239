#include "calibrate/pattern.hpp"

#include <algorithm>

namespace beamcl::calibrate {

Pattern::Pattern(const Detector& detector, Array image, double quantum)
    : image_(std::move(image)), quantum_(quantum), pixel_(std::ranges::min(detector.pixel)) {
  const Distortion::Mirror mirror = detector.mirror();
  pitch_ = Place(mirror.rows ? -detector.pixel[0] : detector.pixel[0],
                 mirror.columns ? -detector.pixel[1] : detector.pixel[1]) /
           pixel_;
  origin_ = in_plane({0.5 - static_cast<double>(mirror.rows ? rows() : 0),
                      0.5 - static_cast<double>(mirror.columns ? columns() : 0)});
  if (detector.distortion) displacement_ = detector.distortion->at_centres(mirror);
  if (detector.parallax)
    parallax_ = {detector.parallax->attenuation * pixel_, detector.parallax->thickness / pixel_};
  constexpr std::size_t steps = 32;
  for (std::size_t i = 0; i < (steps + 1) * (steps + 1); ++i) {
    const std::size_t row = i / (steps + 1) * (rows() - 1) / steps;
    const std::size_t column = i % (steps + 1) * (columns() - 1) / steps;
    if (!std::isnan(values()[row * columns() + column]))
      spread_.push_back(place_of(static_cast<double>(row), static_cast<double>(column)));
  }
  if (spread_.empty()) spread_.push_back(middle());
}

Place Pattern::place_of(double row, double column) const {
  const Place place = origin_ + in_plane({row, column});
  if (!displacement_) return place;
  const auto nearest = [](double index, std::size_t count) {
    return static_cast<std::size_t>(std::clamp(index + 0.5, 0.0, static_cast<double>(count - 1)));
  };
  const std::size_t i = nearest(row, rows()) * columns() + nearest(column, columns());
  return place + Place(displacement_->y.values<double>()[i] * std::abs(pitch_.real()),
                       displacement_->x.values<double>()[i] * std::abs(pitch_.imag()));
}

}  // namespace beamcl::calibrate
