// Type 1 of type 2 of a NUFFT is a convolution of the modes, with the lags
//   t[d] = sum over points of exp(i d.x).
// Embedded in a circulant of twice the size, it costs two FFTs however many points there are.
#pragma once

#include "ops/fft/axis_transform.hpp"
#include "ops/nufft/nufft.hpp"

namespace beamcl {

class Toeplitz {
 public:
  // `transform` has these points and 2 or 3 axes of modes, rising, with the positive sign.
  // Results are multiplied by `scale`.
  Toeplitz(Device& device, PointTransform& transform, const Shape& modes, Points points,
           double scale, std::size_t batch);

  // The device memory that each of a batch takes.
  static std::size_t bytes_each(const Device& device, const Shape& modes);

  // Enqueues the convolutions of `image` times each of some arrays of weights: at most a batch.
  void operator()(const Buffer& image, const Buffer& weights, Range some, const Buffer& results);

 private:
  // Of `count` arrays whose axes from `padded_from` on are padded.
  AxisTransform::Layout layout(std::size_t count, std::size_t axis, std::size_t padded_from) const;
  void find_gains(Device& device, PointTransform& transform, Points points, double scale);

  Shape modes_;
  Shape padded_;
  // The axes after the first, which is the filter's. Element i is for axis i + 1.
  std::vector<AxisTransform> forward_;
  std::vector<AxisTransform> inverse_;
  std::vector<Buffer> spectra_;
  AxisTransform filter_;
  Buffer gains_;
};

}  // namespace beamcl
