#include "plugin/display.hpp"

#include <algorithm>
#include <cmath>

#include "base/elements.hpp"

namespace beamcl {

Panel::Axis Panel::Axis::in_metres(const std::string& name, double first_edge, double bin,
                                   std::size_t count) {
  const double span = bin * static_cast<double>(count);
  const int thousands =
      span > 0 ? static_cast<int>(std::clamp(std::ceil(-std::log10(span / 2) / 3), 1.0, 3.0)) : 1;
  const double scale = std::pow(1e3, thousands);
  return {name, std::array{"mm", "\u00b5m", "nm"}.at(thousands - 1), scale * first_edge,
          scale * (first_edge + span)};
}

Panel::Axis Panel::Axis::of_places(const std::string& name, const Array& middles) {
  const Numbers places = to_vector<double>(middles);
  const double bin = places.size() > 1 ? places[1] - places[0] : 1;
  return in_metres(name, places.at(0) - bin / 2, bin, places.size());
}

}  // namespace beamcl
