// Settings and arrays, checked. The pattern is |F object|^2, with F unitary.
#pragma once

#include "base/elements.hpp"
#include "plugin/definition.hpp"

namespace beamcl::cdi {

enum class Update { hio, raar, er };

struct Options {
  Update algorithm = Update::hio;
  std::size_t iterations = 1000;
  std::size_t polish = 20;
  double relaxation = 0.9;
  bool positive = false;
  std::size_t starts = 16;
  double keep = 0.5;
  std::size_t seed = 0;
  Numbers center;
  bool find_center = false;
  Numbers crop;
  std::size_t bin = 1;
  std::optional<double> energy, distance, detector_pixel;
  double autocorrelation_threshold = 0.04;
  std::size_t shrink_every = 20;
  double shrink_threshold = 0.06;
  double shrink_sigma = 1.2;
  double first_threshold = 0.25;
  double first_sigma = 3;
  std::size_t anneal = 700;
  std::size_t first_iteration = 0;
  bool keep_state = false;

  // A geometric fall from `first` to `last`. A harsh cut finds the particle, and a mild one then
  // lets its edges back in.
  double annealed(double first, double last, std::size_t iteration) const;
};

const FieldList<Options>& option_fields();

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs);

  std::size_t pixels() const { return element_count(shape); }
  Shape stack_shape(std::size_t count) const { return stacked(count, shape); }

  Options options;
  // Of the object, and of the pattern once it is cropped and binned.
  Shape shape;
  // In metres, along each axis; empty if it is not known.
  Numbers object_pixel;
  std::size_t starts;
  // Empty unless given. The mask has the shape of the whole pattern.
  std::vector<std::uint8_t> mask;
  std::vector<std::uint8_t> support;
};

// Calls action(flat index, index along each axis), in order. Planes lack the third.
template <class Action>
void for_each_element(const Shape& shape, const Action& action) {
  std::array<std::size_t, 3> at{};
  const std::size_t count = shape[0] * shape[1] * (shape.size() == 3 ? shape[2] : 1);
  for (std::size_t i = 0; i < count; ++i) {
    action(i, at);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++at[axis] < shape[axis]) break;
      at[axis] = 0;
    }
  }
}

// Periodic: element `from` goes to element `to`.
template <class T>
std::vector<T> rolled(const std::vector<T>& values, const Shape& shape, const Shape& from,
                      const Shape& to) {
  std::vector<T> moved(values.size());
  for_each_element(shape, [&](std::size_t i, const auto& at) {
    std::size_t target = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      target =
          target * shape[axis] + (at[axis] + shape[axis] - from[axis] + to[axis]) % shape[axis];
    moved[target] = values[i];
  });
  return moved;
}

Shape middle_of(Shape shape);

}  // namespace beamcl::cdi
