#include "beamline/elements/grating.hpp"

#include <algorithm>
#include <cmath>

#include "physics/constants.hpp"

namespace beamcl::beamline {

Grating Grating::read(Table& table, const Light& light) {
  Grating made{Surface::read(table)};
  Numbers lines = table.numbers("lines_per_mm", plain);
  if (lines.empty()) lines = {table.required("lines_per_mm", plain)};
  const double order = table.number("order", plain, {-20, true, 20}).value_or(1);
  const auto angle = table.number("grazing_angle", Quantity::angle, positive),
             focus_constant = table.number("cff", plain, positive);
  const double kev =
      table.number("energy", Quantity::energy, positive).value_or(light.spectrum.kev);
  made.efficiency = table.number("efficiency", plain, {0, false, 1}).value_or(1);
  table.finish();
  if (lines.size() > 3 || lines[0] <= 0 || order != std::round(order))
    table.refuse("lines_per_mm",
                 "expected a whole order, and a density above 0 with up to two further terms");
  if (angle.has_value() == focus_constant.has_value())
    table.refuse("", "a grating needs either a grazing_angle or a cff");
  lines.resize(3);
  made.variation = {1e3 * lines[1] / lines[0], 1e6 * lines[2] / lines[0]};
  // cos(in) - cos(out) is this, and sin(out) = cff sin(in).
  const double kick = order * metre_kev / kev * 1e3 * lines[0],
               spread = std::pow(focus_constant.value_or(1), 2) - 1;
  const double cosine =
      angle ? std::cos(*angle)
            : (std::copysign(std::sqrt(kick * kick * (1 + spread) + spread * spread), spread) -
               kick) /
                  spread;
  made.surface.detuning = kev / light.spectrum.kev - 1;
  made.surface.grazing_in = angle.value_or(std::acos(cosine));
  made.surface.grazing_out = std::acos(cosine - kick);
  if (!(made.surface.grazing_in > 0 && made.surface.grazing_out > 0 &&
        made.surface.grazing_in < 1.5))
    table.refuse("order",
                 "this order does not leave the grating; a positive order needs a cff above 1, and "
                 "a negative one a steep enough angle");
  return made;
}

}  // namespace beamcl::beamline
