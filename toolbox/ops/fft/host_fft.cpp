#include "ops/fft/host_fft.hpp"

#include <cmath>
#include <numbers>

namespace beamcl {
namespace {

// Cooley-Tukey by the smallest prime factor p: X[k] = sum over r < p of w^(r k) X_r[k mod n/p],
// where X_r transforms every p-th value from r. `spare` holds n values.
void transform_line(const Complex* in, std::size_t stride, std::size_t n,
                    const std::vector<Complex>& roots, Complex* out, Complex* spare) {
  std::size_t p = 2;
  while (n % p != 0) ++p;
  const std::size_t part = n / p;
  for (std::size_t r = 0; r < p; ++r) {
    if (part == 1) {
      spare[r] = in[r * stride];
    } else {
      transform_line(in + r * stride, stride * p, part, roots, spare + r * part, out);
    }
  }
  const std::size_t root_step = roots.size() / n;
  for (std::size_t block = 0; block < n; block += part) {
    for (std::size_t j = 0, k = block; j < part; ++j, ++k) {
      Complex sum = spare[j];
      for (std::size_t r = 1, power = k; r < p; ++r) {
        sum += roots[power * root_step] * spare[r * part + j];
        power += k;
        if (power >= n) power -= n;
      }
      out[k] = sum;
    }
  }
}

}  // namespace

Complex unit_root(std::size_t k, std::size_t n) {
  const double turns = static_cast<double>(k % n) / static_cast<double>(n);
  return std::polar(1.0, -2 * std::numbers::pi * turns);
}

HostFft::HostFft(Shape shape) : shape_(std::move(shape)) {
  for (const std::size_t length : shape_) {
    auto& roots = roots_.emplace_back(length);
    for (std::size_t k = 0; k < length; ++k) roots[k] = unit_root(k, length);
  }
}

void HostFft::forward(std::span<Complex> values) const {
  std::size_t stride = values.size();
  for (const auto& roots : roots_) {
    const std::size_t n = roots.size();
    stride /= n;
    if (n == 1) continue;
    const double scale = 1 / std::sqrt(static_cast<double>(n));
    std::vector<Complex> line(n);
    std::vector<Complex> spare(n);
    for (std::size_t index = 0; index < values.size() / n; ++index) {
      Complex* start = &values[index / stride * stride * n + index % stride];
      transform_line(start, stride, n, roots, line.data(), spare.data());
      for (std::size_t k = 0; k < n; ++k) start[k * stride] = line[k] * scale;
    }
  }
}

void HostFft::inverse(std::span<Complex> values) const {
  for (Complex& value : values) value = std::conj(value);
  forward(values);
  for (Complex& value : values) value = std::conj(value);
}

}  // namespace beamcl
