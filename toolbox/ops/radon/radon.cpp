#include "ops/radon/radon.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {
namespace {

// At a frequency in cycles a pixel.
double ramp_window_at(RampWindow window, double frequency) {
  const double angle = std::numbers::pi * frequency;
  switch (window) {
    case RampWindow::shepp_logan:
      return frequency == 0 ? 1 : std::sin(angle) / angle;
    case RampWindow::cosine:
      return std::cos(angle);
    case RampWindow::hann:
      return 0.5 + 0.5 * std::cos(2 * angle);
    case RampWindow::hamming:
      return 0.54 + 0.46 * std::cos(2 * angle);
    case RampWindow::parzen:
      return std::pow(1 - 2 * frequency, 3);
    default:
      return 1;
  }
}

}  // namespace

std::vector<double> checked_angles(const Array& given, bool in_radians) {
  if (given.size() == 0 || is_complex(given.dtype()) ||
      (given.size() > 1 && std::ranges::count(given.shape(), given.size()) == 0)) {
    fail<DataError>("angles: found {} {}; expected a list of real numbers",
                    dtype_name(given.dtype()), shape_text(given.shape()));
  }
  if (const auto bad = first_not_finite(given))
    fail<DataError>("angles: angle {} is not finite", *bad);
  std::vector<double> angles = to_vector<double>(given);
  if (in_radians) return angles;
  const auto [least, most] = std::ranges::minmax(angles);
  if (angles.size() > 8 && most - least > 2 && most - least < 6.5) {
    fail<DataError>("angles: they span only {:.3g} degrees; if they are in radians, set --radians",
                    most - least);
  }
  for (double& angle : angles) angle *= std::numbers::pi / 180;
  return angles;
}

std::size_t RadonGeometry::padded() const {
  return std::bit_ceil(2 * std::max({columns, size, std::size_t{16}}));
}

ViewFilter ViewFilter::none(const RadonGeometry& geometry) {
  return {std::vector(geometry.padded() / 2 + 1, 1.0), std::vector(geometry.angles.size(), 1.0)};
}

// From the ramp's samples in space. Sampling |f| instead would offset the whole slice.
ViewFilter ViewFilter::ramp(const RadonGeometry& geometry, RampWindow window,
                            std::vector<double> weights) {
  const std::size_t length = geometry.padded();
  std::vector<Complex> samples(length);
  samples[0] = 0.25;
  for (std::size_t n = 1; n < length / 2; n += 2) {
    samples[n] = samples[length - n] = -std::pow(std::numbers::pi * static_cast<double>(n), -2);
  }
  HostFft({length}).forward(samples);
  ViewFilter filter{.weights = std::move(weights)};
  for (std::size_t k = 0; k <= length / 2; ++k) {
    const double frequency = static_cast<double>(k) / static_cast<double>(length);
    filter.response.push_back(samples[k].real() * std::sqrt(length) *
                              ramp_window_at(window, frequency));
  }
  return filter;
}

}  // namespace beamcl
