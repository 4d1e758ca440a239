// Where a field is sampled along one axis, and the wavefront that is taken out of it.
#pragma once

#include <complex>
#include <numbers>

#include "base/interval.hpp"
#include "beamline/axes.hpp"

namespace beamcl::waves {

using beamline::Pair;
using Complex = std::complex<double>;
using Sample = std::complex<float>;
// Points along x and along z.
using Counts = std::array<std::size_t, 2>;
// Stands for an axis where something mixes x, which is 0, and z, which is 1.
constexpr std::size_t both_axes = 2;

// The field is its samples times exp(ik path). They lie in the middles of equal cells, and their
// squares are shares of the source's light.
struct Window {
  double place(std::size_t index, std::size_t count) const {
    return centre + width * ((static_cast<double>(index) + 0.5) / static_cast<double>(count) - 0.5);
  }
  double index(double place, std::size_t count) const {
    return ((place - centre) / width + 0.5) * static_cast<double>(count) - 0.5;
  }
  double cell(std::size_t count) const { return std::abs(width) / static_cast<double>(count); }
  Interval span() const { return {centre - std::abs(width) / 2, centre + std::abs(width) / 2}; }
  double direction(double place) const { return tilt + curvature * (place - centre); }
  double path(double place) const { return (place - centre) * (tilt + direction(place)) / 2; }

  double centre = 0;
  // Negative where the samples run backwards, as they do beyond a focus.
  double width = 0;
  double tilt = 0;
  double curvature = 0;
};
using Windows = std::array<Window, 2>;

inline Complex phase_of(double path, double wavelength) {
  return std::polar(1.0, 2 * std::numbers::pi * path / wavelength);
}

// Of free space and ideal lenses: (x, angle) becomes (a x + b angle, c x + d angle).
struct RayMatrix {
  Pair operator()(const Pair& ray) const {
    return {a * ray[0] + b * ray[1], c * ray[0] + d * ray[1]};
  }
  RayMatrix after(const RayMatrix& first) const {
    return {a * first.a + b * first.c, a * first.b + b * first.d, c * first.a + d * first.c,
            c * first.b + d * first.d};
  }
  bool operator==(const RayMatrix&) const = default;

  double a = 1, b = 0, c = 0, d = 1;
};

}  // namespace beamcl::waves
