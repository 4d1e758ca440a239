#include "ptycho/live/mosaic.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

using Pixel = std::complex<float>;

// Of the highest coverage. With less, a pixel is not yet known.
constexpr float least_known_coverage = 0.01F;

}  // namespace

bool Mosaic::Box::holds(const Box& other) const {
  return first[0] <= other.first[0] && first[1] <= other.first[1] && end[0] >= other.end[0] &&
         end[1] >= other.end[1];
}

Mosaic::Box Mosaic::Box::joined_with(const Box& other) const {
  return {{std::min(first[0], other.first[0]), std::min(first[1], other.first[1])},
          {std::max(end[0], other.end[0]), std::max(end[1], other.end[1])}};
}

Mosaic::Mosaic(const State& first, const Array& coverage)
    : origin_(first.origin),
      used_(box_of(first.origin, coverage.shape())),
      stored_(used_),
      object_(first.object.converted(DType::complex64)),
      coverage_(coverage.converted(DType::float32)) {}

Mosaic::Box Mosaic::box_of(const RowColumn& origin, const Shape& shape) const {
  Box box{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    box.first[axis] = std::lround(origin[axis] - origin_[axis]);
    box.end[axis] = box.first[axis] + static_cast<std::ptrdiff_t>(shape[axis]);
  }
  return box;
}

// Of the first pixel in that row of the box.
std::size_t Mosaic::index_of(const Box& box, std::size_t row) const {
  return (static_cast<std::size_t>(box.first[0] - stored_.first[0]) + row) * stored_.length(1) +
         static_cast<std::size_t>(box.first[1] - stored_.first[1]);
}

// A side that grows gets half as much again, so that copies are rare.
void Mosaic::make_room(const Box& box) {
  if (stored_.holds(box)) return;
  Mosaic old = *this;
  stored_ = stored_.joined_with(box);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto spare = static_cast<std::ptrdiff_t>(stored_.length(axis) / 2);
    if (stored_.first[axis] < old.stored_.first[axis]) stored_.first[axis] -= spare;
    if (stored_.end[axis] > old.stored_.end[axis]) stored_.end[axis] += spare;
  }
  object_ = Array(DType::complex64, {stored_.length(0), stored_.length(1)});
  coverage_ = Array(DType::float32, object_.shape());
  parallel_each(used_.length(0), [&](std::size_t row) {
    std::copy_n(&old.object_.values<Pixel>()[old.index_of(used_, row)], used_.length(1),
                &object_.values<Pixel>()[index_of(used_, row)]);
    std::copy_n(&old.coverage_.values<float>()[old.index_of(used_, row)], used_.length(1),
                &coverage_.values<float>()[index_of(used_, row)]);
  });
}

Array Mosaic::patch(const RowColumn& origin, const Shape& shape) {
  const Box box = box_of(origin, shape);
  make_room(box);
  used_ = used_.joined_with(box);
  const auto object = object_.values<Pixel>();
  const auto coverage = coverage_.values<float>();
  std::complex<double> sum;
  double moduli = 0, weights = 0;
  float highest = 0;
  for (std::size_t row = 0; row < shape[0]; row += 4) {
    for (std::size_t i = index_of(box, row), end = i + shape[1]; i < end; i += 4) {
      sum += coverage[i] * object[i];
      moduli += coverage[i] * std::sqrt(std::norm(object[i]));
      weights += coverage[i];
      highest = std::max(highest, coverage[i]);
    }
  }
  const Pixel mean(weights > 0 ? std::polar(moduli / weights, std::arg(sum)) : 1);
  Array made(DType::complex64, shape);
  parallel_each(shape[0], [&](std::size_t row) {
    Pixel* const target = &made.values<Pixel>()[row * shape[1]];
    for (std::size_t column = 0, i = index_of(box, row); column < shape[1]; ++column, ++i)
      target[column] = coverage[i] > least_known_coverage * highest ? object[i] : mean;
  });
  return made;
}

// An old pixel keeps the weight of the light that the patch did not have.
Pixel Mosaic::blend(const RowColumn& origin, const Array& object, const Array& coverage) {
  const Box box = box_of(origin, object.shape());
  const auto own = object_.values<Pixel>();
  const auto own_coverage = coverage_.values<float>();
  const auto given = object.values<Pixel>();
  const auto given_coverage = coverage.values<float>();
  const std::size_t columns = box.length(1);
  std::complex<double> turn;
  double old_power = 0, new_power = 0;
  for (std::size_t row = 0; row < box.length(0); row += 4) {
    for (std::size_t column = 0; column < columns; column += 4) {
      const std::size_t i = index_of(box, row) + column, j = row * columns + column;
      const double weight = std::pow(std::min(own_coverage[i], given_coverage[j]), 2);
      turn += weight * std::complex<double>(given[j] * std::conj(own[i]));
      old_power += weight * std::norm(own[i]);
      new_power += weight * std::norm(given[j]);
    }
  }
  const Pixel factor(
      old_power * new_power > 0 ? std::polar(std::sqrt(new_power / old_power), std::arg(turn)) : 1),
      inverse = 1.0F / factor;
  parallel_each(box.length(0), [&](std::size_t row) {
    for (std::size_t j = row * columns, i = index_of(box, row); j < (row + 1) * columns; ++j, ++i) {
      const float light = given_coverage[j] * std::norm(factor);
      own_coverage[i] = std::max(own_coverage[i], light);
      if (light > 0) own[i] += light / own_coverage[i] * (inverse * given[j] - own[i]);
    }
  });
  return factor;
}

std::size_t Mosaic::longest_side() const {
  return std::max(used_.length(0), used_.length(1));
}

Arrays Mosaic::images(std::size_t stride) const {
  const Shape shape{ceil_div(used_.length(0), stride), ceil_div(used_.length(1), stride)};
  Array object(DType::complex64, shape), coverage(DType::float32, shape);
  parallel_each(shape[0], [&](std::size_t row) {
    const Pixel* const values = &object_.values<Pixel>()[index_of(used_, row * stride)];
    const float* const lights = &coverage_.values<float>()[index_of(used_, row * stride)];
    Pixel* const own_values = &object.values<Pixel>()[row * shape[1]];
    float* const own_lights = &coverage.values<float>()[row * shape[1]];
    for (std::size_t i = 0; i < shape[1]; ++i)
      std::tie(own_values[i], own_lights[i]) = std::pair(values[i * stride], lights[i * stride]);
  });
  const RowColumn origin{origin_[0] + static_cast<double>(used_.first[0]),
                         origin_[1] + static_cast<double>(used_.first[1])};
  return {{"object", object}, {"coverage", coverage}, {"origin", as_array({origin}).reshaped({2})}};
}

}  // namespace beamcl::ptycho
