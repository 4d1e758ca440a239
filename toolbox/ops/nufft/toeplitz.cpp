#include "ops/nufft/toeplitz.hpp"

#include "base/elements.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/nufft/toeplitz.cl.hpp"
#include "ops/nufft/lag_blocks.hpp"

namespace beamcl {
namespace {

Shape circulant_shape(const Device& device, const Shape& modes) {
  Shape padded;
  for (const std::size_t size : modes)
    padded.push_back(LineTransform::good_length(device, 2 * size - 1, modes.size()));
  return padded;
}

}  // namespace

Toeplitz::Toeplitz(Device& device, PointTransform& transform, const Shape& modes, Points points,
                   double scale, std::size_t batch)
    : modes_(modes),
      padded_(circulant_shape(device, modes)),
      filter_(device, "toeplitz_filter", LineTransform::Kind::filter, layout(batch, 0, 0)) {
  for (std::size_t axis = 1; axis < modes.size(); ++axis) {
    const auto most = layout(batch, axis, axis);
    forward_.emplace_back(device, "toeplitz_forward", LineTransform::Kind::forward, most);
    inverse_.emplace_back(device, "toeplitz_inverse", LineTransform::Kind::inverse, most);
  }
  find_gains(device, transform, points, scale);
  for (std::size_t axis = 1; axis < modes.size(); ++axis) {
    spectra_.push_back(
        device.allocate(layout(batch, axis, axis).lines() * padded_[axis] * sizeof(cl_float2)));
  }
}

std::size_t Toeplitz::bytes_each(const Device& device, const Shape& modes) {
  return element_count(circulant_shape(device, modes)) * sizeof(cl_float2);
}

AxisTransform::Layout Toeplitz::layout(std::size_t count, std::size_t axis,
                                       std::size_t padded_from) const {
  Shape shape = modes_;
  for (std::size_t i = padded_from; i < shape.size(); ++i) shape[i] = padded_[i];
  auto found = AxisTransform::Layout::of(shape, axis);
  found.outer *= count;
  return found;
}

void Toeplitz::find_gains(Device& device, PointTransform& transform, Points points, double scale) {
  const std::size_t axes = modes_.size();
  const std::size_t cells = element_count(padded_);
  const Program program(device, {{"THREE_AXES", axes == 3}}, {kernels::complex, kernels::toeplitz});
  const Buffer column = device.allocate(cells * sizeof(cl_float2));
  const Buffer block = device.allocate(element_count(modes_) * sizeof(cl_float2));
  const Buffer values = device.allocate(points.size() / axes * sizeof(cl_float2));
  device.zero(column);
  for (const LagBlock lags : LagBlock::all(axes)) {
    device.write(values, lags.phase_factors(modes_, points));
    transform.type1(values, block, 1);
    program.kernel("place_lags")(Grid::covering(element_count(modes_), device.group_size(256)),
                                 block, column, axes == 3 ? modes_[0] : 1, modes_[axes - 2],
                                 modes_.back(), padded_[axes - 2], padded_.back(),
                                 lags.negative[axes - 2], lags.negative[axes - 1]);
  }
  AxisTransform first(device, "toeplitz_forward", LineTransform::Kind::forward, layout(1, 0, 0));
  for (std::size_t axis = 0; axis < axes; ++axis)
    (axis == 0 ? first : forward_[axis - 1])(column, layout(1, axis, 0), column, padded_[axis]);
  gains_ = device.allocate(cells * sizeof(float));
  program.kernel("take_gains")(Grid::covering(cells, device.group_size(256)), column, gains_, cells,
                               scale / static_cast<double>(cells));
  device.finish();
}

// Each axis is padded only as it is transformed, and cut as soon as it is back.
void Toeplitz::operator()(const Buffer& image, const Buffer& weights, Range some,
                          const Buffer& results) {
  const std::size_t last = modes_.size() - 1;
  forward_.back().weighted(image, layout(1, last, last + 1), weights, some, spectra_.back());
  if (last == 2) forward_[0](spectra_[1], layout(some.count, 1, 2), spectra_[0], padded_[1]);
  filter_(spectra_[0], layout(some.count, 0, 1), spectra_[0], modes_[0], gains_);
  for (std::size_t axis = 1; axis <= last; ++axis) {
    inverse_[axis - 1](spectra_[axis - 1], layout(some.count, axis, axis),
                       axis == last ? results : spectra_[axis], modes_[axis]);
  }
}

}  // namespace beamcl
