// The host's side of kernels/ops/fft/line.cl: an FFT that GPU kernels call on data in registers.
#pragma once

#include <optional>

#include "device/program.hpp"

namespace beamcl {

class LineFft {
 public:
  // For powers of two: the plan with the fewest exchanges that needs no more than `most_points`.
  static std::optional<LineFft> of_length(std::size_t length, std::size_t most_points);
  // For products of two numbers up to 32, in single precision: the plan of
  // kernels/ops/fft/rectangle_fft.cl.
  static std::optional<LineFft> as_rectangle(std::size_t length);

  // The values that each work-item holds, and the work-items that share a line.
  std::size_t points() const { return radices_[0]; }
  std::size_t lanes() const { return length_ / points(); }
  // The same for the line's transform.
  std::size_t bins() const { return is_rectangle_ ? lanes() : points(); }
  std::size_t bin_lanes() const { return length_ / bins(); }
  // The local memory for one line.
  std::size_t local_bytes(DType dtype = DType::complex64) const;
  // Whether SPLIT_EXCHANGE may halve that.
  bool can_split() const { return !is_rectangle_; }

  Defines defines() const;
  // To follow complex.cl.
  std::vector<bcl_source> sources() const;
  Array twiddles(DType dtype = DType::complex64) const;

 private:
  using Radices = std::array<std::size_t, 3>;
  explicit LineFft(const Radices& radices, bool is_rectangle = false);

  Radices radices_;
  std::size_t length_;
  bool is_rectangle_;
};

}  // namespace beamcl
