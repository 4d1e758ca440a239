// Fourier transforms between scattered points x and modes k, unscaled:
//   type 1: modes[k] = sum over points of values[x] exp(+i sign k.x)
//   type 2: values[x] = sum over modes of modes[k] exp(-i sign k.x), which is type 1's adjoint
#pragma once

#include "ops/fft/host_fft.hpp"
#include "ops/fft/line_transform.hpp"
#include "ops/nufft/gridding.hpp"

namespace beamcl {

struct NufftModes {
  // 1 to 3 axes. The first goes with a point's first coordinate.
  Shape shape;
  int sign = 1;
  // 0, 1, ..., -1 in place of -(N / 2), ..., (N - 1) / 2.
  bool fft_order = false;
};

struct NufftDesign {
  enum class Types { first, second, both };

  NufftModes modes;
  Types types = Types::both;
  // The rms error, relative to the result's norm.
  double tolerance = 1e-5;
  // The most vectors in one call.
  std::size_t batch = 1;
  DType dtype = DType::complex64;
  bool balanced = true;
};

// Gold: the direct sums, for one vector.
std::vector<Complex> direct_type1(const NufftModes& modes, Points points,
                                  std::span<const Complex> values);
std::vector<Complex> direct_type2(const NufftModes& modes, Points points,
                                  std::span<const Complex> amplitudes);

class PointTransform {
 public:
  virtual ~PointTransform() = default;

  // These enqueue `count` vectors: values are (count, points), and modes (count, shape...).
  virtual void type1(const Buffer& values, const Buffer& modes, std::size_t count) = 0;
  virtual void type2(const Buffer& modes, const Buffer& values, std::size_t count) = 0;
};

// The direct sums on a device, in single precision, for modes that rise.
std::unique_ptr<PointTransform> make_direct_transform(Device& device, const Shape& modes,
                                                      Points points);

class Nufft final : public PointTransform {
 public:
  // Sorts the points, compiles and allocates. Throws UsageError, with the least tolerance that can
  // be reached, if this one cannot.
  Nufft(Device& device, const NufftDesign& design, Points points);

  void type1(const Buffer& values, const Buffer& modes, std::size_t count) override;
  void type2(const Buffer& modes, const Buffer& values, std::size_t count) override;

  const GridLayout& grid() const { return layout_; }
  // From the window's aliasing and from rounding. At most the tolerance.
  double expected_error() const;

 private:
  // The lines of one vector along an axis: earlier axes are on the grid, later ones are modes.
  std::size_t lines_along(std::size_t axis) const;
  std::size_t modes_after(std::size_t axis) const;
  std::vector<LineTransform> plan_axes(Device& device, bool to_modes) const;

  NufftDesign design_;
  GridLayout layout_;
  Buffer grid_;
  Buffer between_;
  std::vector<Buffer> corrections_;
  std::optional<Spreader> spread_;
  std::optional<Interpolator> interpolate_;
  std::vector<LineTransform> to_modes_;
  std::vector<LineTransform> to_grid_;
};

}  // namespace beamcl
