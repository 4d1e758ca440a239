#include "beamline/elements/surface.hpp"

#include <algorithm>
#include <cmath>

namespace beamcl::beamline {

Surface Surface::read(Table& table) {
  const std::vector<std::string> names{"up", "right", "down", "left"};
  return {static_cast<Deflection>(std::ranges::find(names, table.choice("deflects", names, "up")) -
                                  names.begin()),
          table.number("length", Quantity::length, positive).value_or(HUGE_VAL),
          table.number("width", Quantity::length, positive).value_or(HUGE_VAL)};
}

Pair Surface::turned(const Pair& pair) const {
  const std::array<Pair, 4> all{
      pair, {-pair[1], pair[0]}, {-pair[0], -pair[1]}, {pair[1], -pair[0]}};
  return all[static_cast<std::size_t>(deflection)];
}

Pair Surface::turned_back(const Pair& pair) const {
  return turned(turned(turned(pair)));
}

}  // namespace beamcl::beamline
