#include "ptycho/model/resampling.hpp"

#include <numbers>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {
namespace {

// Resamples the last axis, and swaps the last two.
std::vector<Complex> resample_rows(std::vector<Complex> images, const Shape& shape,
                                   std::size_t length, double ratio) {
  const std::size_t rows = shape[0], old = shape[1];
  const std::size_t middle = length / 2, old_middle = old / 2;
  std::vector<Complex> waves(length * old);
  for (std::size_t i = 0; i < length; ++i) {
    const double place = (static_cast<double>(i) - static_cast<double>(middle)) * ratio +
                         static_cast<double>(old_middle);
    for (std::size_t k = 0; k < old && place > -0.5 && place < static_cast<double>(old) - 0.5;
         ++k) {
      const double f = frequency(k, old);
      if (f * ratio >= -0.5001 && f * ratio < 0.4999)
        waves[i * old + k] = std::polar(std::sqrt(ratio / static_cast<double>(old)),
                                        2 * std::numbers::pi * f * place);
    }
  }
  const HostFft fft({old});
  const std::size_t lines = images.size() / std::max<std::size_t>(old, 1);
  std::vector<Complex> result(lines * length);
  parallel_each(lines, [&](std::size_t line) {
    const std::span<Complex> spectrum(&images[line * old], old);
    fft.forward(spectrum);
    for (std::size_t i = 0; i < length; ++i) {
      Complex& sum = result[(line / rows * length + i) * rows + line % rows];
      for (std::size_t k = 0; k < old; ++k) sum += spectrum[k] * waves[i * old + k];
    }
  });
  return result;
}

}  // namespace

Array resampled_probe(const Array& probe, const Shape& shape, const RowColumn& ratios) {
  const Shape old(probe.shape().end() - 2, probe.shape().end());
  auto values = resample_rows(to_vector<Complex>(probe), old, shape[1], ratios[1]);
  values = resample_rows(std::move(values), {shape[1], old[0]}, shape[0], ratios[0]);
  return to_array(values, stacked(values.size() / element_count(shape), shape))
      .converted(DType::complex64);
}

}  // namespace beamcl::ptycho
