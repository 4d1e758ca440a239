// From SHADOW's table to the good rays' waves. Lengths are in cm, as in Shadow3's formula.
#pragma once

#include <memory>

#include "base/double_double.hpp"
#include "base/memory/large_vector.hpp"
#include "ops/optics/chebyshev_expansion.hpp"
#include "ops/optics/wave_sums.hpp"

namespace beamcl::fresnel2d {

// What sets the shape of a ray's wave: the axes of the fast method's expansion.
enum Axis : std::uint8_t { along_x, along_z, depth, wavenumber, direction, axis_count };

// A good ray. With u = (transverse offset / depth)^2, its wave at a pixel is
//   amplitude falloff(u) exp(2 pi i wavenumber depth excess(u))
struct Ray {
  // The wavenumber is in turns a cm.
  std::array<double, axis_count> values;
  std::array<Complex, 3> amplitude;
};

// The numbers in a Ray.
inline constexpr std::size_t list_count = axis_count + 6;

// What the table does not say.
struct RayScene {
  DoubleDouble cm_per_unit;
  // The image's y.
  DoubleDouble distance;
  // In place of each ray's own.
  std::optional<DoubleDouble> wavenumber;
};

// What some rays span.
struct RayExtent {
  std::vector<Interval> box = std::vector<Interval>(axis_count);
  // The largest part of any amplitude, for each component.
  std::array<double, 3> largest{};
  // Of the amplitudes times the falloff straight ahead.
  TermSizes sizes;
};

// Copies share their numbers.
class Rays {
 public:
  // Throws DataError if no ray is good, or a good one is unusable.
  Rays(const Array& table, const std::vector<Range>& beams, const RayScene& scene);

  std::size_t size() const { return count_; }
  double value(std::size_t ray, std::size_t axis) const { return lists_[axis * pitch_ + ray]; }
  Ray operator[](std::size_t index) const {
    Ray ray;
    for (std::size_t axis = 0; axis < axis_count; ++axis) ray.values[axis] = value(index, axis);
    for (std::size_t i = 0; i < 3; ++i)
      ray.amplitude[i] = {value(index, axis_count + 2 * i), value(index, axis_count + 2 * i + 1)};
    return ray;
  }
  // The CPU's own prefetching starts too slowly on so many lists.
  void prefetch(std::size_t index) const {
    for (std::size_t list = 0; list < list_count; ++list)
      __builtin_prefetch(&lists_[list * pitch_ + std::min(index, count_)]);
  }

  // Each beam's good rays.
  const std::vector<Range>& groups() const { return groups_; }
  const RayExtent& extent() const { return extent_; }

 private:
  std::size_t count_ = 0;
  std::vector<Range> groups_;
  RayExtent extent_;
  // A list for each axis, and then for each part of the amplitudes: most passes need only a few.
  std::shared_ptr<LargeVector<double>> memory_;
  double* lists_ = nullptr;
  std::size_t pitch_ = 0;
};

}  // namespace beamcl::fresnel2d
