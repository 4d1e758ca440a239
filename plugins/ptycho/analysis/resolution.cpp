#include "ptycho/analysis/resolution.hpp"

#include <numbers>
#include <utility>

#include "base/elements.hpp"
#include "ops/fft/line_transform.hpp"
#include "physics/half_bit_resolution.hpp"
#include "ptycho/model/modes.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {
namespace {

struct Square {
  // Of its first pixel, in the terms of the given positions.
  RowColumn corner;
  std::size_t side;
};

// About the middle of the light, and as wide as the scan.
Square lit_square(const Result& half) {
  const Array& coverage = half.arrays.at("coverage");
  const auto middle = centre_of_mass(to_vector<double>(coverage), coverage.shape()[1]);
  const Shape& probe = half.arrays.at("probe").shape();
  const std::size_t scanned =
      std::min(coverage.shape()[0] - probe[1], coverage.shape()[1] - probe[2]);
  const std::size_t side = smooth_length(std::max<std::size_t>(scanned, 16));
  const auto origin = to_vector<double>(half.arrays.at("origin"));
  const auto start = [&](std::size_t axis) {
    return origin[axis] + std::round(middle[axis] - static_cast<double>(side) / 2);
  };
  return {{start(0), start(1)}, side};
}

// Of the square less its mean, under Hann's window, with the mean's phase at zero.
std::vector<Complex> spectrum_of(const Result& half, const Square& square) {
  const Array& object = half.arrays.at("object");
  const auto origin = to_vector<double>(half.arrays.at("origin"));
  const auto along = [&](std::size_t axis, std::size_t i) {
    const double place = square.corner[axis] - origin[axis] + static_cast<double>(i);
    return static_cast<std::size_t>(
        std::clamp(std::round(place), 0.0, static_cast<double>(object.shape()[axis] - 1)));
  };
  const auto weight = [&](std::size_t i) {
    const auto hann = [&](std::size_t k) {
      return std::pow(
          std::sin(std::numbers::pi * static_cast<double>(k) / static_cast<double>(square.side)),
          2);
    };
    return hann(i / square.side) * hann(i % square.side);
  };
  std::vector<Complex> values(square.side * square.side);
  Complex mean;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = object.values<std::complex<float>>()[along(0, i / square.side) * object.shape()[1] +
                                                     along(1, i % square.side)];
    mean += 4 * weight(i) * values[i] / static_cast<double>(values.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = weight(i) * (values[i] - mean) * std::polar(1.0, -std::arg(mean));
  HostFft({square.side, square.side}).forward(values);
  return values;
}

}  // namespace

void correlate_halves(const std::array<Result, 2>& halves, const Log& log, Result& result) {
  const Square square = lit_square(halves[0]);
  const std::array spectra{spectrum_of(halves[0], square), spectrum_of(halves[1], square)};
  struct Ring {
    Complex cross;
    double first, second, count;
  };
  const auto side = static_cast<double>(square.side);
  std::vector<Ring> rings(square.side / 2 + 1);
  for (std::size_t i = 0; i < spectra[0].size(); ++i) {
    const std::size_t index =
        std::lround(side * std::hypot(frequency(i / square.side, square.side),
                                      frequency(i % square.side, square.side)));
    if (index >= rings.size()) continue;
    Ring& ring = rings[index];
    ring = {ring.cross + spectra[0][i] * std::conj(spectra[1][i]),
            ring.first + std::norm(spectra[0][i]), ring.second + std::norm(spectra[1][i]),
            ring.count + 1};
  }
  std::vector<ShellSums> sums;
  sums.reserve(rings.size());
  for (const Ring& ring : rings)
    sums.push_back({std::abs(ring.cross), ring.first, ring.second, ring.count});
  const auto [table, pixels] = half_bit_resolution(sums, square.side);
  if (pixels == 1)
    log.info("the halves agree at every frequency, so the pixel limits the resolution");
  result.arrays["frc"] = table;
  result.figures["resolution_pixels"] = pixels;
}

}  // namespace beamcl::ptycho
