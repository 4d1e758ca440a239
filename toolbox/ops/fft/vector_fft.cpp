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

std::string VectorFft::roots(const std::string& name) const {
  std::string values;
  for (std::size_t k = 0; k < length_; ++k) {
    const Complex root = unit_root(k, length_);
    values += fmt::format("LITERAL({:.16e}), LITERAL({:.16e}),\n", root.real(), root.imag());
  }
  return fmt::format("constant Scalar {}_roots[] = {{\n{}}};\n", name, values);
}

std::string VectorFft::stages(const std::string& macro, const std::string& name,
                              bool is_inverse) const {
  std::string calls;
  std::size_t block = length_;
  for (const std::size_t radix : radices_) {
    calls.insert(is_inverse ? 0 : calls.size(),
                 fmt::format("{}({}_roots, {}, {}, {}, {}); ", macro, name, length_, block, radix,
                             is_inverse));
    block /= radix;
  }
  return calls;
}

std::string VectorFft::source(const std::string& name) const {
  return fmt::format(
      "{1}void {0}_forward(global Complex* line) {{ {2}}}\n"
      "void {0}_inverse(global Complex* line) {{ {3}}}\n",
      name, roots(name), stages("VECTOR_FFT_STAGE", name, false),
      stages("VECTOR_FFT_STAGE", name, true));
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
