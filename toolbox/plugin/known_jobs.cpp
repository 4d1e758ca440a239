#include "plugin/known_jobs.hpp"

#include "base/elements.hpp"

namespace beamcl {

std::vector<Shape> shapes_like(const Shape& shape, std::size_t most) {
  if (element_count(shape) <= most) return {shape};
  constexpr std::size_t short_axis = 8;
  std::vector<Shape> shapes;
  for (std::size_t kept = 0; kept < shape.size(); ++kept) {
    Shape part = shape;
    for (std::size_t& length : part) length = std::min(length, short_axis);
    part[kept] = std::min(shape[kept], most / (element_count(part) / part[kept]));
    if (std::ranges::count(shapes, part) == 0) shapes.push_back(part);
  }
  return shapes;
}

}  // namespace beamcl
