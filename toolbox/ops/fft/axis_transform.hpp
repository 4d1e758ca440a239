#pragma once

#include "ops/fft/line_transform.hpp"

namespace beamcl {

// A LineTransform along one axis of a stack of complex64 arrays, with padding and cropping.
class AxisTransform {
 public:
  // The array as [outer][axis][inner].
  struct Layout {
    std::size_t outer;
    std::size_t length;
    std::size_t inner;

    static Layout of(const Shape& shape, std::size_t axis);
    std::size_t lines() const { return outer * inner; }
  };

  // `most` is the stack at its largest, and its length that of the transform.
  AxisTransform(Device& device, const std::string& name, LineTransform::Kind kind, Layout most);

  // Enqueues. The axis is padded with zeros, and then cut to `kept`. A filter multiplies by
  // `gains`, float (frequency, inner). Source and target may be the same if their lengths are.
  void operator()(const Buffer& source, Layout layout, const Buffer& target, std::size_t kept,
                  const Buffer& gains = {});
  // Forward only: of one array times each of some arrays of weights.
  void weighted(const Buffer& source, Layout layout, const Buffer& weights, Range some,
                const Buffer& target);

 private:
  std::size_t length_;
  LineTransform lines_;
};

}  // namespace beamcl
