#include "ops/fft/axis_transform.hpp"

#include "kernels/ops/fft/array_axis.cl.hpp"

namespace beamcl {

AxisTransform::Layout AxisTransform::Layout::of(const Shape& shape, std::size_t axis) {
  Layout layout{1, shape[axis], 1};
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis) (other < axis ? layout.outer : layout.inner) *= shape[other];
  }
  return layout;
}

AxisTransform::AxisTransform(Device& device, const std::string& name, LineTransform::Kind kind,
                             Layout most)
    : length_(most.length),
      lines_(device, {.name = name,
                      .kind = kind,
                      .length = most.length,
                      .most_lines = most.lines(),
                      .ends = {kernels::array_axis},
                      .interleaved = most.inner > 1}) {}

void AxisTransform::operator()(const Buffer& source, Layout layout, const Buffer& target,
                               std::size_t kept, const Buffer& gains) {
  lines_(layout.lines(), source, target, layout.length, kept, layout.inner, Buffer(), 0, 0, gains);
}

void AxisTransform::weighted(const Buffer& source, Layout layout, const Buffer& weights, Range some,
                             const Buffer& target) {
  lines_(some.count * layout.lines(), source, target, layout.length, length_, layout.inner, weights,
         some.first, layout.lines(), Buffer());
}

}  // namespace beamcl
