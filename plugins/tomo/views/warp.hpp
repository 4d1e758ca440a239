// Setting the axis upright, and undoing each view's shift.
#pragma once

#include "device/program.hpp"
#include "tomo/axis/rotation_axis.hpp"

namespace beamcl::tomo {

// Pixel p takes the value at p + turn (p - pivot) + shift.
struct Warp {
  static Warp of(const RotationAxis& axis, const Shape& frame, std::size_t views);
  // The same, for those frames after binning.
  Warp binned(const Shape& bin) const;

  std::array<double, 4> turn;
  Shift pivot;
  std::vector<Shift> shifts;
};

std::vector<double> warp_gold(std::span<const double> image, const Shape& frame, const Warp& warp,
                              std::size_t view, bool are_intensities);

class Warper {
 public:
  Warper(Device& device, Shape frame, std::size_t views);

  void set(const Warp& warp);
  const Buffer& shifts() const { return shifts_; }
  // Enqueues. The images are (views, rows, columns), and the results too, unless they are `by_row`.
  void operator()(const Buffer& images, Range views, bool are_intensities, bool by_row,
                  const Buffer& results);

 private:
  Device* device_;
  Shape frame_;
  std::array<float, 4> turn_{};
  std::array<float, 2> pivot_{};
  Buffer shifts_;
  Kernel kernel_;
};

}  // namespace beamcl::tomo
