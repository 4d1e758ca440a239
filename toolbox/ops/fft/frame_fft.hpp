// The host's side of kernels/ops/fft/frame_fft.cl: a whole frame's FFT in one group's registers.
#pragma once

#include <complex>
#include <optional>

#include "device/program.hpp"

namespace beamcl {

class FrameFft {
 public:
  // Empty unless the frame is 64 x 64 or 128 x 128, and the device has the room.
  static std::optional<FrameFft> for_device(const DeviceInfo& device, std::size_t rows,
                                            std::size_t columns);

  std::size_t items() const { return 4 * side_; }
  std::size_t registers() const { return side_ / 4; }
  // The row and column in a work-item's register, before the transform and after it.
  std::array<std::size_t, 2> pixel_at(std::size_t item, std::size_t k) const {
    return {item / side_ + 4 * k, item % side_};
  }
  std::array<std::size_t, 2> bin_at(std::size_t item, std::size_t k) const;

  Defines defines() const { return {{"SIDE", macro(side_)}}; }
  // To follow complex.cl.
  static std::vector<bcl_source> sources();
  std::vector<std::complex<float>> twiddles() const;

 private:
  explicit FrameFft(std::size_t side) : side_(side) {}

  std::size_t side_;
};

}  // namespace beamcl
