// Places along the beam, in metres from the source.
#pragma once

#include <cmath>

#include "beamline/table.hpp"

namespace beamcl::beamline {

struct Steps {
  double at(std::size_t step) const {
    return count < 2
               ? from
               : std::lerp(from, to, static_cast<double>(step) / static_cast<double>(count - 1));
  }

  double from = 0;
  double to = 0;
  std::size_t count = 0;
};

// An element's, or "drift".
std::string type_of(Table& element);
// From `reached`, where the elements before it end, if the table gives none.
double position_of(Table& table, double reached);
// If `from` equals `to`, the file leaves the range open. `least` is the last element's position.
Steps read_focus_scan(Table table, double least);

}  // namespace beamcl::beamline
