#include "beamline/elements/aperture.hpp"

#include <algorithm>
#include <cmath>

namespace beamcl::beamline {

Aperture Aperture::read(Table& table, bool is_stop) {
  const Pair width = read_pair(table, "width", length, HUGE_VAL, positive),
             offset = read_pair(table, "offset", length, 0);
  Aperture made{read_pair(table, "low", length, -HUGE_VAL),
                read_pair(table, "high", length, HUGE_VAL),
                table.choice("shape", {"rectangle", "ellipse"}, "rectangle") == "ellipse", is_stop};
  table.finish();
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (std::isfinite(width[axis]) &&
        (std::isfinite(made.low[axis]) || std::isfinite(made.high[axis])))
      table.refuse("", "give a width, or else a low or a high blade");
    made.low[axis] = offset[axis] + std::max(made.low[axis], -width[axis] / 2);
    made.high[axis] = offset[axis] + std::min(made.high[axis], width[axis] / 2);
    if (made.low[axis] >= made.high[axis])
      table.refuse("high", "the slit is shut: the high blade must be above the low one");
    if (made.is_round && std::isinf(made.high[axis] - made.low[axis]))
      table.refuse("shape", "an ellipse needs a width along both axes");
  }
  if (made.low == Pair{-HUGE_VAL, -HUGE_VAL} && made.high == Pair{HUGE_VAL, HUGE_VAL})
    table.refuse("", "expected a width, or else a low or a high blade");
  return made;
}

bool Aperture::passes(const Pair& place) const {
  const auto share = [&](std::size_t axis) {
    return (2 * place[axis] - low[axis] - high[axis]) / (high[axis] - low[axis]);
  };
  const auto is_between = [&](std::size_t axis) {
    return place[axis] >= low[axis] && place[axis] <= high[axis];
  };
  return (is_round ? std::hypot(share(0), share(1)) <= 1 : is_between(0) && is_between(1)) !=
         is_stop;
}

Aperture Aperture::disc(double diameter, bool is_stop) {
  return {{-diameter / 2, -diameter / 2}, {diameter / 2, diameter / 2}, true, is_stop};
}

double Aperture::open_share(const Pair& place, const Pair& cell) const {
  double inside = 1, radius = 0, change = 0;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double half = (high[axis] - low[axis]) / 2, arm = (place[axis] - low[axis]) / half - 1;
    inside *= std::max(std::min((high[axis] - place[axis]) / cell[axis], 0.5) -
                           std::max((low[axis] - place[axis]) / cell[axis], -0.5),
                       0.0);
    radius += arm * arm;
    change += std::pow(arm * cell[axis] / half, 2);
  }
  // Within one cell an ellipse's edge is straight.
  if (is_round && change > 0)
    inside = std::min(inside,
                      std::clamp(0.5 + (std::sqrt(radius) - radius) / std::sqrt(change), 0.0, 1.0));
  return is_stop ? 1 - inside : inside;
}

}  // namespace beamcl::beamline
