#include "physics/bragg_reflection.hpp"

#include <xraylib.h>

#include <memory>
#include <numbers>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl {

BraggReflection BraggReflection::of(const std::string& crystal, const std::array<int, 3>& indices,
                                    double kev) {
  constexpr double electron_radius = 2.8179403262e-15;
  const std::string name = lower_case(crystal) == "diamond" ? "Diamond" : crystal;
  const std::unique_ptr<Crystal_Struct, void (*)(Crystal_Struct*)> cell(
      Crystal_GetCrystal(name.c_str(), nullptr, nullptr), Crystal_Free);
  if (!cell)
    fail<DataError>("unknown crystal \"{}\"; expected one of xraylib's, such as Si, Ge or diamond",
                    crystal);
  const double wavelength = metre_kev / kev;
  const double spacing =
      angstrom * Crystal_dSpacing(cell.get(), indices[0], indices[1], indices[2], nullptr);
  if (!(wavelength < 2 * spacing))
    fail<DataError>("these planes of {} reflect no light of {:g} keV", crystal, kev);
  const auto chi = [&](int sign) {
    const xrlComplex factor = Crystal_F_H_StructureFactor(
        cell.get(), kev, sign * indices[0], sign * indices[1], sign * indices[2], 1, 1, nullptr);
    return -electron_radius * wavelength * wavelength /
           (std::numbers::pi * cell->volume * std::pow(angstrom, 3)) *
           std::complex(factor.re, factor.im);
  };
  const BraggReflection found{spacing, chi(0), -std::sqrt(chi(1) * chi(-1))};
  if (!(std::abs(found.chi_h) > 1e-5 * std::abs(found.chi_0)))
    fail<DataError>("this reflection of {} is forbidden, or xraylib has no constants at {:g} keV",
                    crystal, kev);
  return found.chi_0.imag() > 0
             ? found
             : BraggReflection{spacing, std::conj(found.chi_0), std::conj(found.chi_h)};
}

}  // namespace beamcl
