#include "length_units.hpp"

#include "text.hpp"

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

}  // namespace beamcl
