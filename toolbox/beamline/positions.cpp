#include "beamline/positions.hpp"

#include "base/text.hpp"

namespace beamcl::beamline {

// Positions that differ by less are the same but for rounding.
constexpr double same_position = 1e-11;

double position_of(Table& table, double reached) {
  const double position = table.number("position", length, not_negative).value_or(reached);
  if (position < reached - same_position) {
    table.refuse("position",
                 fmt::format("the position is {:g} m, but the elements before it end at {:g} m",
                             position, reached));
  }
  return position < reached + same_position ? reached : position;
}

std::string type_of(Table& element) {
  return element.choice("type", {"drift", "slit", "stop", "cartridge", "ideal-lens", "zone-plate",
                                 "filter", "object", "mirror", "crystal", "grating"});
}

Steps read_focus_scan(Table table, double least) {
  const auto from = table.number("from", length, positive);
  const auto to = table.number("to", length, positive);
  const Steps steps{from.value_or(0), to.value_or(0), table.count("steps", 41, 0, 2001)};
  table.finish();
  if ((from || to) && !(steps.from >= least && steps.to > steps.from)) {
    table.refuse(
        "from",
        fmt::format("expected positions from < to, after the last element at {:g} m", least));
  }
  return steps;
}

}  // namespace beamcl::beamline
