#pragma once

#include "fft/problem.hpp"
#include "ops/fft/line_transform.hpp"

namespace beamcl::fft {

// In place, along the middle axis of (outer, length, inner). An inverse divides by the length.
class AxisFft {
 public:
  // With a `period`, element i of line c is first multiplied by exp(-+2 pi i i (first_line + c) /
  // period).
  AxisFft(Device& device, const Problem& problem, std::size_t outer, std::size_t length,
          std::size_t inner, std::size_t period = 0, std::size_t first_line = 0);

  void operator()(const Buffer& values);

 private:
  std::size_t lines_;
  std::size_t inner_;
  std::size_t first_line_;
  Buffer turn_;
  std::optional<LineTransform> transform_;
};

// k / n of a turn with the transform's sign, in units of 2^-64.
std::uint64_t turns_of(std::size_t k, std::size_t n, bool inverse);

}  // namespace beamcl::fft
