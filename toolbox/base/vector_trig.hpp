// Trigonometry within 1e-15, without calls or branches, so that loops over it are vectorised.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace beamcl {

// cos and sin of 2 pi turns, for |turns| <= 1/2: Taylor's series of half the angle, then its
// square.
inline std::array<double, 2> cosine_and_sine(double turns) {
  const double half = std::numbers::pi * turns;
  const double square = half * half;
  double cosine = 1;
  double sine = 1;
#pragma GCC unroll 10
  for (int n = 20; n > 0; n -= 2) {
    cosine = 1 - square * (1.0 / (n * (n - 1))) * cosine;
    sine = 1 - square * (1.0 / (n * (n + 1))) * sine;
  }
  sine *= half;
  return {(cosine - sine) * (cosine + sine), 2 * sine * cosine};
}

// atan2, for finite arguments: Taylor's series about the nearest multiple of pi / 4.
inline double angle_of(double y, double x) {
  using std::numbers::pi;
  const double across = std::abs(x);
  const double up = std::abs(y);
  const double least = up < across ? up : across;
  const double most = up < across ? across : up;
  const bool is_diagonal = least > (std::numbers::sqrt2 - 1) * most;
  const double tangent = (is_diagonal ? least - most : least) / (is_diagonal ? least + most
                                                                 : most == 0 ? 1
                                                                             : most);
  const double square = tangent * tangent;
  double series = 0;
#pragma GCC unroll 20
  for (int n = 39; n > 0; n -= 2) series = 1.0 / n - square * series;
  const double in_octant = tangent * series + (is_diagonal ? pi / 4 : 0);
  const double in_quadrant = up > across ? pi / 2 - in_octant : in_octant;
  return std::copysign(x < 0 ? pi - in_quadrant : in_quadrant, y);
}

}  // namespace beamcl
