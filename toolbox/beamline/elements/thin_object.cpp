#include "beamline/elements/thin_object.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "beamline/named_files.hpp"

namespace beamcl::beamline {

ThinObject ThinObject::read(Table& table, const Light& light) {
  ThinObject made{.thickness = listed_lengths(table, "thickness", not_negative)};
  if (made.thickness.empty()) made.thickness = {table.required("thickness", length)};
  const std::size_t count = made.thickness.size();
  made.columns = table.count("columns", 1, 1, count);
  made.pixel = count > 1 ? table.required("pixel", length, positive) : 1;
  made.offset = read_pair(table, "offset", length, 0);
  const MaterialKeys keys(table, "material");
  table.finish();
  if (count % made.columns != 0)
    table.refuse("columns",
                 fmt::format("{} thicknesses fill no rows of {} columns", count, made.columns));
  made.material = keys.material(table, light);
  return made;
}

double ThinObject::thickness_at(const Pair& place) const {
  const std::array sizes{columns, thickness.size() / columns};
  std::array<std::size_t, 2> first{}, next{};
  Pair share{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto last = static_cast<double>(sizes[axis] - 1);
    const double index = std::clamp((place[axis] - offset[axis]) / pixel + last / 2, 0.0, last);
    first[axis] = static_cast<std::size_t>(index);
    next[axis] = std::min(first[axis] + 1, sizes[axis] - 1);
    share[axis] = index - std::floor(index);
  }
  const auto along = [&](std::size_t row) {
    return std::lerp(thickness[row * columns + first[0]], thickness[row * columns + next[0]],
                     share[0]);
  };
  return std::lerp(along(first[1]), along(next[1]), share[1]);
}

}  // namespace beamcl::beamline
