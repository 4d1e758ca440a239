#include <numbers>

#include "ptycho/analysis/levelling.hpp"

namespace beamcl::ptycho {
namespace {

// Within 1e-5 rad. The library's would take most of the time of a save.
float quick_angle(float x, float y) {
  constexpr float pi = std::numbers::pi_v<float>;
  const float ratio =
                  std::min(std::abs(x), std::abs(y)) / std::max({std::abs(x), std::abs(y), 1e-30F}),
              s = ratio * ratio;
  float angle =
      ratio * (0.999866F + s * (-0.3302995F + s * (0.180141F + s * (-0.085133F + s * 0.0208351F))));
  angle = std::abs(y) > std::abs(x) ? pi / 2 - angle : angle;
  return std::copysign(x < 0 ? pi - angle : angle, y);
}

}  // namespace

std::pair<Array, Array> roughly_levelled(const Array& object, const Array& coverage) {
  const auto values = object.values<std::complex<float>>();
  const auto light = coverage.values<float>();
  const std::size_t rows = object.shape()[0], columns = object.shape()[1];
  const auto sum_of = [&](const auto& term) {
    std::complex<double> sum;
    const std::size_t step = 1 + std::max(rows, columns) / 256;
    for (std::size_t row = 0; row + 1 < rows; row += step) {
      for (std::size_t column = 0; column + 1 < columns; column += step)
        sum += static_cast<double>(light[row * columns + column]) *
               std::complex<double>(term(row * columns + column));
    }
    return sum;
  };
  std::array<std::vector<std::complex<float>>, 2> turns;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double slope = std::arg(sum_of([&](std::size_t i) {
      return values[i + (axis == 0 ? columns : 1)] * std::conj(values[i]);
    }));
    for (std::size_t i = 0; i < object.shape()[axis]; ++i)
      turns[axis].emplace_back(std::polar(1.0, -slope * static_cast<double>(i)));
  }
  const std::complex<float> factor(
      std::polar(std::abs(sum_of([](std::size_t /*i*/) { return 1.0; }) /
                          sum_of([&](std::size_t i) { return std::abs(values[i]); })),
                 -std::arg(sum_of([&](std::size_t i) {
                   return values[i] * turns[0][i / columns] * turns[1][i % columns];
                 }))));
  Array phase(DType::float32, object.shape()), amplitude(DType::float32, object.shape());
  for (std::size_t row = 0; row < rows; ++row) {
    float *const phases = &phase.values<float>()[row * columns],
                 *const amplitudes = &amplitude.values<float>()[row * columns];
    const std::complex<float> of_row = factor * turns[0][row];
    for (std::size_t i = 0; i < columns; ++i) {
      const std::complex<float> own = values[row * columns + i] * of_row * turns[1][i];
      phases[i] = quick_angle(own.real(), own.imag());
      amplitudes[i] = std::sqrt(std::norm(own));
    }
  }
  return {phase, amplitude};
}

}  // namespace beamcl::ptycho
