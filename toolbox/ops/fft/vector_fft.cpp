#include "ops/fft/vector_fft.hpp"

#include <fmt/format.h>

#include "ops/fft/host_fft.hpp"

namespace beamcl {

VectorFft::VectorFft(std::size_t length) : length_(length) {
  const auto take = [&](std::size_t radix) {
    radices_.push_back(radix);
    length /= radix;
  };
  // A last factor of 16 is quicker as 4 x 4 than as 8 x 2.
  while (length % 8 == 0 && length % 32 != 16) take(8);
  while (length % 4 == 0) take(4);
  for (std::size_t prime = 2; length > 1; ++prime) {
    while (length % prime == 0) take(prime);
  }
}

std::string VectorFft::source(const std::string& name) const {
  std::string roots;
  for (std::size_t k = 0; k < length_; ++k) {
    const Complex root = unit_root(k, length_);
    roots += fmt::format("LITERAL({:.16e}), LITERAL({:.16e}),\n", root.real(), root.imag());
  }
  std::string forward;
  std::string inverse;
  std::size_t block = length_;
  for (const std::size_t radix : radices_) {
    const auto stage = [&](bool backward) {
      return fmt::format("  VECTOR_FFT_STAGE(line, {}_roots, {}, {}, {}, {});\n", name, length_,
                         block, radix, backward);
    };
    forward += stage(false);
    inverse.insert(0, stage(true));
    block /= radix;
  }
  return fmt::format(
      "constant Scalar {0}_roots[] = {{\n{1}}};\n"
      "void {0}_forward(global Complex* line) {{\n{2}}}\n"
      "void {0}_inverse(global Complex* line) {{\n{3}}}\n",
      name, roots, forward, inverse);
}

// Digit reversal.
std::size_t VectorFft::frequency_at(std::size_t position) const {
  std::size_t frequency = 0;
  std::size_t weight = 1;
  std::size_t span = length_;
  for (const std::size_t radix : radices_) {
    span /= radix;
    frequency += position / span * weight;
    position %= span;
    weight *= radix;
  }
  return frequency;
}

}  // namespace beamcl
