// The host's side of kernels/line_fft.cl: an FFT that GPU kernels call on data in registers.
#pragma once

#include <optional>

#include "program.hpp"

namespace beamcl {

class LineFft {
 public:
  // The plan with the fewest exchanges that needs no more than `most_points`; empty if none.
  static std::optional<LineFft> of_length(std::size_t length, std::size_t most_points);

  // The values that each work-item holds.
  std::size_t points() const { return radices_[0]; }
  // The work-items that share a line.
  std::size_t lanes() const { return length_ / points(); }
  // The local memory for one line.
  std::size_t local_bytes() const { return (length_ + lanes()) * sizeof(cl_float2); }

  Defines defines() const;
  std::vector<std::complex<float>> twiddles() const;

 private:
  using Radices = std::array<std::size_t, 3>;
  explicit LineFft(const Radices& radices);

  Radices radices_;
  std::size_t length_;
};

}  // namespace beamcl
