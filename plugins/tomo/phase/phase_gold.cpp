#include "base/elements.hpp"
#include "ops/fft/host_fft.hpp"
#include "ops/fft/line_transform.hpp"
#include "tomo/phase/phase.hpp"

namespace beamcl::tomo {
namespace {

std::vector<double> divided(const PhaseModel& model, const Divisor& divisor, const Shape& shape,
                            const std::vector<double>& image) {
  Shape padded{model.least_padded(shape[0]), model.least_padded(shape[1])};
  if (!model.is_tie) padded = {smooth_length(padded[0]), smooth_length(padded[1])};
  const auto source = [&](std::size_t i, std::size_t axis) {
    if (i < shape[axis]) return i;
    if (model.is_tie) return padded[axis] - 1 - i;
    return 2 * i < shape[axis] + padded[axis] ? shape[axis] - 1 : 0;
  };
  std::vector<Complex> values(element_count(padded));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = image[source(i / padded[1], 0) * shape[1] + source(i % padded[1], 1)];
  }
  const HostFft fft(padded);
  fft.forward(values);
  const std::vector<double> down = divisor.along(padded[0]);
  const std::vector<double> across = divisor.along(padded[1]);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double sum = down[i / padded[1]] + across[i % padded[1]];
    values[i] = sum == 0 ? 0 : values[i] / sum;
  }
  fft.inverse(values);
  std::vector<double> result(image.size());
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] = values[i / shape[1] * padded[1] + i % shape[1]].real();
  return result;
}

}  // namespace

// TIE by Teague's potential psi, whose gradient is I grad(phase): laplace(psi) = -k dI/dz, and then
// laplace(phase) = div(grad(psi) / I).
std::vector<double> retrieve_phase_gold(const PhaseModel& model, const Shape& shape,
                                        const std::vector<double>& first,
                                        const std::vector<double>& second) {
  if (!model.is_tie) return divided(model, model.divisor, shape, first);
  std::vector<double> change = second;
  for (std::size_t i = 0; i < change.size(); ++i) change[i] -= first[i];
  const std::vector<double> potential = divided(model, model.divisor, shape, change);
  std::vector<double> curvature(first.size());
  const auto flow = [&](std::size_t from, std::size_t to) {
    const double step = (potential[to] - potential[from]) /
                        std::max((first[to] + first[from]) / 2, least_tie_intensity);
    curvature[from] += step;
    curvature[to] -= step;
  };
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (i % shape[1] > 0) flow(i - 1, i);
    if (i >= shape[1]) flow(i - shape[1], i);
  }
  std::vector<double> lag = divided(model, {.of_differences = true}, shape, curvature);
  double sides = 0;
  for (std::size_t i = 0; i < lag.size(); i += shape[1]) sides += lag[i] + lag[i + shape[1] - 1];
  for (double& value : lag) value -= sides / static_cast<double>(2 * shape[0]);
  return lag;
}

}  // namespace beamcl::tomo
