// The beam runs along y. Across it, x is horizontal and z is vertical.
#pragma once

#include <array>

#include "beamline/table.hpp"

namespace beamcl::beamline {

// Along x and z.
using Pair = std::array<double, 2>;

// KEY sets both, and KEY_x or KEY_z sets one. What is not set is `otherwise`.
inline Pair read_pair(Table& table, const std::string& key, Quantity quantity, double otherwise,
                      Limits limits = {}) {
  const double both = table.number(key, quantity, limits).value_or(otherwise);
  return {table.number(key + "_x", quantity, limits).value_or(both),
          table.number(key + "_z", quantity, limits).value_or(both)};
}

}  // namespace beamcl::beamline
