#include "io/hdf5/quantities.hpp"

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl {

std::optional<double> metres_in(const std::string& name) {
  static const std::map<std::string, double> units{{"", 1},
                                                   {"m", 1},
                                                   {"meter", 1},
                                                   {"metre", 1},
                                                   {"cm", 1e-2},
                                                   {"mm", 1e-3},
                                                   {"um", 1e-6},
                                                   {"µm", 1e-6},
                                                   {"μm", 1e-6},
                                                   {"micron", 1e-6},
                                                   {"nm", 1e-9},
                                                   {"a", 1e-10},
                                                   {"Å", 1e-10},
                                                   {"angstrom", 1e-10},
                                                   {"pm", 1e-12},
                                                   {"millimeter", 1e-3},
                                                   {"millimetre", 1e-3},
                                                   {"micrometer", 1e-6},
                                                   {"micrometre", 1e-6},
                                                   {"nanometer", 1e-9},
                                                   {"nanometre", 1e-9}};
  std::string unit = lower_case(name);
  if (unit.size() > 2 && unit.ends_with('s')) unit.pop_back();
  return units.contains(unit) ? std::optional(units.at(unit)) : std::nullopt;
}

double metres_per_unit(const Dataset& dataset) {
  const std::string unit = dataset.text_attribute("units");
  if (const auto metres = metres_in(unit)) return *metres;
  fail<DataError>("{}: unknown unit \"{}\"; expected a length such as m, mm, um or nm",
                  dataset.name(), unit);
}

std::optional<double> kev_per_unit(const Dataset& dataset) {
  const std::string unit = lower_case(dataset.text_attribute("units"));
  if (unit == "j" || unit == "joule" || unit == "joules") return 1 / joules_per_kev;
  if (unit == "ev") return 1e-3;
  return unit == "kev" ? std::optional(1.0) : std::nullopt;
}

AngleUnit unit_of_angles(const Dataset& angles) {
  const std::string unit = lower_case(angles.text_attribute("units"));
  if (unit.starts_with("rad")) return AngleUnit::radians;
  if (unit.starts_with("deg") || unit == "°") return AngleUnit::degrees;
  if (unit.empty()) return AngleUnit::unstated;
  fail<DataError>("{}: unknown unit \"{}\"; expected degrees or radians", angles.name(), unit);
}

}  // namespace beamcl
