// The two things that are done to samples.
#pragma once

#include <variant>

#include "waves/grid/window.hpp"

namespace beamcl::waves {

// Along one axis: times `before`, a convolution on twice the points, and times `after`.
struct Drift {
  std::size_t axis;
  std::vector<Complex> before, after;
  // The kernel's spectrum in FFT order, divided by its length.
  std::vector<Complex> response;
};

// A factor for each point along the axis, or for each point of the image.
struct Mask {
  static constexpr std::size_t taps = 8;

  std::size_t axis;
  std::vector<Complex> factors;
  // Unless it is empty: for each factor, the column and the row at which the field is interpolated.
  // Along one axis, both are its index.
  std::vector<std::array<float, 2>> origins;
  // A mask along x without origins may also have a factor for each row.
  std::vector<Complex> of_rows;
};

using Step = std::variant<Drift, Mask>;

// The curvature that a drift between these windows adds to that of the first one.
double added_curvature(const RayMatrix& way, const Window& from, const Window& to);
// `to` must be centred on the ray from the middle of `from`.
Drift drift_between(std::size_t axis, const RayMatrix& way, const Window& from, const Window& to,
                    std::size_t count, double wavelength);
// Within one plane.
Mask zoom_between(std::size_t axis, const Window& from, const Window& to, std::size_t count,
                  double wavelength);

}  // namespace beamcl::waves
