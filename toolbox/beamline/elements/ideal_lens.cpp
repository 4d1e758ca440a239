#include "beamline/elements/ideal_lens.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "physics/constants.hpp"

namespace beamcl::beamline {

IdealLens IdealLens::read(Table& table) {
  const Pair focal = read_pair(table, "focal_length", length, HUGE_VAL);
  table.finish();
  if (focal[0] == 0 || focal[1] == 0 || focal == Pair{HUGE_VAL, HUGE_VAL})
    table.refuse("focal_length", "expected a focal_length other than 0");
  return {{1 / focal[0], 1 / focal[1]}};
}

ZonePlate ZonePlate::read(Table& table, const Light& light) {
  ZonePlate made{table.required("diameter", length, positive),
                 table.required("outer_zone", length, positive),
                 table.number("stop_diameter", length, not_negative).value_or(0)};
  const MaterialKeys keys(table, "material");
  if (keys.are_given()) made.thickness = table.required("thickness", length, positive);
  table.finish();
  if (keys.are_given()) made.material = keys.material(table, light);
  if (made.stop_diameter >= made.diameter)
    table.refuse("stop_diameter", "the stop covers the whole zone plate");
  return made;
}

double ZonePlate::focal_length(double kev) const {
  return diameter * outer_zone * kev / metre_kev;
}

double ZonePlate::efficiency(const OpticalConstants& constants, double kev) const {
  const auto through =
      std::polar(material ? std::exp(-constants.attenuation * thickness / 2) : 0,
                 2 * std::numbers::pi * constants.delta * thickness * kev / metre_kev);
  return std::norm(1.0 - through) / (std::numbers::pi * std::numbers::pi);
}

}  // namespace beamcl::beamline
