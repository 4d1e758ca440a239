#include "ops/linalg/linear_operator.hpp"

#include <climits>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "kernels/ops/linalg/differences.cl.hpp"
#include "kernels/ops/linalg/vectors.cl.hpp"

namespace beamcl {

Algebra::Algebra(Device& device)
    : device_(device),
      group_size_(device.group_size(256)),
      program_(device, {}, {kernels::vectors}),
      combine_(program_.kernel("combine")),
      shrink_groups_(program_.kernel("shrink_groups")) {}

Buffer Algebra::zeros(std::size_t floats) const {
  constexpr std::size_t most_floats = INT_MAX - (1 << 24);
  if (floats > most_floats)
    fail<DataError>("the solver needs a vector of {} numbers; the most is {}", floats, most_floats);
  Buffer vector = device_.allocate(floats * sizeof(float));
  device_.zero(vector);
  return vector;
}

void Algebra::combine(const Buffer& result, double a, const Buffer& x, double b, const Buffer& y) {
  const std::size_t count = result.bytes() / sizeof(float);
  combine_(Grid::covering(count, group_size_), result, a, x, b, y, count);
}

void Algebra::shrink_groups(const Buffer& image, const Buffer& split, const Buffer& multipliers,
                            std::size_t group, double threshold, double relaxation) {
  const std::size_t groups = image.bytes() / sizeof(float) / group;
  shrink_groups_(Grid::covering(groups, group_size_), image, split, multipliers, groups, group,
                 threshold, relaxation);
}

LinearOperator Algebra::compose(const LinearOperator& outer, const LinearOperator& inner) const {
  if (outer.inputs != inner.outputs) {
    fail<DataError>("an operator on {} numbers cannot follow one that gives {}", outer.inputs,
                    inner.outputs);
  }
  const auto between = std::make_shared<Buffer>(zeros(inner.outputs));
  const auto chain = [between](const LinearOperator::Apply& first,
                               const LinearOperator::Apply& second) {
    return [=](const Buffer& from, const Buffer& to) {
      first(from, *between);
      second(*between, to);
    };
  };
  return {inner.inputs, outer.outputs, chain(inner.forward, outer.forward),
          chain(outer.adjoint, inner.adjoint)};
}

LinearOperator Algebra::shifted(const LinearOperator& a, double shift) {
  if (shift == 0) return a;
  return LinearOperator::self_adjoint(a.inputs,
                                      [this, a, shift](const Buffer& from, const Buffer& to) {
                                        a.forward(from, to);
                                        combine(to, 1.0, to, shift, from);
                                      });
}

LinearOperator Algebra::differences(const Shape& shape, std::size_t count, bool is_complex) const {
  const Program program(
      device_,
      {{"AXES", macro(shape.size())}, {"Value", std::string(is_complex ? "float2" : "float")}},
      {kernels::differences});
  const std::size_t pixels = count * element_count(shape);
  Shape sizes = shape;
  sizes.insert(sizes.begin(), 3 - shape.size(), 1);
  const Grid grid = Grid::covering(pixels, group_size_);
  const auto launcher = [&](const std::string& name) {
    return [=, kernel = std::make_shared<Kernel>(program.kernel(name))](const Buffer& from,
                                                                        const Buffer& to) {
      (*kernel)(grid, from, to, pixels, sizes[0], sizes[1], sizes[2]);
    };
  };
  const std::size_t floats = (is_complex ? 2 : 1) * pixels;
  return {floats, floats * shape.size(), launcher("take_differences"),
          launcher("gather_differences")};
}

void Algebra::sum_over(Communicator& ranks, const Buffer& vector) {
  if (ranks.size() == 1) return;
  on_host_.resize(vector.bytes() / sizeof(float));
  device_.read(vector, on_host_);
  ranks.sum(on_host_);
  device_.write(vector, on_host_);
}

}  // namespace beamcl
