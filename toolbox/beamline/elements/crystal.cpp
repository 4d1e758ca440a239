#include "beamline/elements/crystal.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {

Crystal Crystal::read(Table& table, const Light& light) {
  Crystal made{Surface::read(table)};
  const std::string name = table.text("material").value_or("Si");
  Numbers indices = table.numbers("reflection", plain, {-99, true, 99});
  if (indices.empty()) indices = {1, 1, 1};
  const double cut = table.number("asymmetry", Quantity::angle).value_or(0),
               error = table.number("pitch_error", Quantity::angle).value_or(0);
  const double kev =
      table.number("energy", Quantity::energy, positive).value_or(light.spectrum.kev);
  table.finish();
  if (indices.size() != 3 ||
      !std::ranges::all_of(indices, [](double index) { return index == std::round(index); }))
    table.refuse("reflection", "expected three whole numbers, such as [1, 1, 1]");
  try {
    made.reflection = BraggReflection::of(
        name,
        {static_cast<int>(indices[0]), static_cast<int>(indices[1]), static_cast<int>(indices[2])},
        kev);
  } catch (const DataError& fault) {
    table.refuse("material", fault.what());
  }
  const double sine = metre_kev / kev / (2 * made.reflection.spacing), bragg = std::asin(sine);
  if (std::abs(cut) >= bragg)
    table.refuse("asymmetry",
                 fmt::format("the asymmetry must be below the Bragg angle, {:.4g} rad", bragg));
  // Refraction moves the middle of the curve.
  const double factor = -std::sin(bragg - cut) / std::sin(bragg + cut);
  const double centred =
      bragg - made.reflection.chi_0.real() * (1 - 1 / factor) / (2 * std::sin(2 * bragg));
  made.planes_angle = centred + error;
  made.surface.grazing_in = made.planes_angle - cut;
  made.surface.grazing_out =
      std::acos(std::cos(made.surface.grazing_in) - 2 * sine * std::sin(cut));
  made.surface.detuning = kev / light.spectrum.kev - 1;
  return made;
}

double Crystal::asymmetry_factor() const {
  return -std::sin(surface.grazing_in) / std::sin(surface.grazing_out);
}

std::array<std::complex<double>, 2> Crystal::reflectivity(double sine, double kev) const {
  const double bragg = metre_kev / kev / (2 * reflection.spacing), b = asymmetry_factor();
  const std::complex<double> z = (1 - b) / 2 * reflection.chi_0 + 2 * b * bragg * (bragg - sine);
  const auto amplitude = [&](double polarisation) {
    const std::complex<double> coupling = polarisation * reflection.chi_h,
                               root = std::sqrt(z * z + b * coupling * coupling);
    return b * coupling / (std::abs(z + root) > std::abs(z - root) ? z + root : z - root) /
           std::sqrt(-b);
  };
  return {amplitude(1), amplitude(std::cos(2 * planes_angle))};
}

}  // namespace beamcl::beamline
