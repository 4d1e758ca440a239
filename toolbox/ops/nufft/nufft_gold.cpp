#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ops/nufft/nufft.hpp"

namespace beamcl {
namespace {

// exp(i sign k.x) for all modes, as a product over axes.
void plane_wave(const NufftModes& modes, int sign, Points x, std::vector<Complex>& wave) {
  wave.assign(1, 1);
  std::vector<Complex> factors;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    const auto count = static_cast<std::int64_t>(modes.shape[axis]);
    factors.clear();
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t mode = (modes.fft_order ? (i + count / 2) % count : i) - count / 2;
      const auto k = static_cast<double>(sign * mode);
      // The second factor is what rounding takes from k x.
      factors.push_back(std::polar(1.0, k * x[axis]) *
                        Complex(1, std::fma(k, x[axis], -(k * x[axis]))));
    }
    std::size_t before = wave.size();
    wave.resize(before * factors.size());
    while (before-- > 0) {
      const Complex outer = wave[before];
      for (std::size_t i = 0; i < factors.size(); ++i)
        wave[before * factors.size() + i] = outer * factors[i];
    }
  }
}

}  // namespace

std::vector<Complex> direct_type1(const NufftModes& modes, Points points,
                                  std::span<const Complex> values) {
  const std::size_t axes = modes.shape.size();
  std::vector sums(core_count(), std::vector<Complex>(element_count(modes.shape)));
  parallel_each(sums.size(), [&](std::size_t part) {
    const Range own = even_part(values.size(), sums.size(), part);
    std::vector<Complex> wave;
    for (std::size_t j = own.first; j < own.end(); ++j) {
      plane_wave(modes, modes.sign, points.subspan(j * axes, axes), wave);
      for (std::size_t k = 0; k < wave.size(); ++k) sums[part][k] += values[j] * wave[k];
    }
  });
  for (std::size_t part = 1; part < sums.size(); ++part) {
    for (std::size_t k = 0; k < sums[0].size(); ++k) sums[0][k] += sums[part][k];
  }
  return sums[0];
}

std::vector<Complex> direct_type2(const NufftModes& modes, Points points,
                                  std::span<const Complex> amplitudes) {
  const std::size_t axes = modes.shape.size();
  std::vector<Complex> values(points.size() / axes);
  parallel_for(values.size(), [&](Range own) {
    std::vector<Complex> wave;
    for (std::size_t j = own.first; j < own.end(); ++j) {
      plane_wave(modes, -modes.sign, points.subspan(j * axes, axes), wave);
      for (std::size_t k = 0; k < wave.size(); ++k) values[j] += amplitudes[k] * wave[k];
    }
  });
  return values;
}

}  // namespace beamcl
