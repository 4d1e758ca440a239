// The host's side of kernels/ops/fft/vector_fft.cl: an FFT of any length that CPU kernels call on
// sixteen lines at once.
#pragma once

#include <complex>
#include <string>
#include <vector>

namespace beamcl {

class VectorFft {
 public:
  static constexpr std::size_t lanes = 16;

  explicit VectorFft(std::size_t length);

  // OpenCL source for the functions NAME_forward(line) and NAME_inverse(line).
  std::string source(const std::string& name) const;
  // Its parts: the table NAME_roots, and a call of the macro for each stage, on one line.
  std::string roots(const std::string& name) const;
  std::string stages(const std::string& macro, const std::string& name, bool is_inverse) const;
  // The forward transform leaves the spectrum out of order, and the inverse takes it so.
  std::size_t frequency_at(std::size_t position) const;

 private:
  std::size_t length_;
  std::vector<std::size_t> radices_;
};

}  // namespace beamcl
