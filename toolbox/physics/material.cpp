#include "physics/material.hpp"

#include <xraylib.h>

#include <numbers>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl {
namespace {

std::optional<double> tabulated_density(const std::string& formula) {
  if (const int number = SymbolToAtomicNumber(formula.c_str(), nullptr); number > 0) {
    return ElementDensity(number, nullptr);
  }
  compoundDataNIST* const compound = GetCompoundDataNISTByName(formula.c_str(), nullptr);
  if (!compound) return std::nullopt;
  const double density = compound->density;
  FreeCompoundDataNIST(compound);
  return density;
}

}  // namespace

Material Material::named(const std::string& name, std::optional<double> density) {
  static const std::map<std::string, std::string> common{
      {"aluminium", "Al"}, {"aluminum", "Al"}, {"beryllium", "Be"}, {"diamond", "C"},
      {"lithium", "Li"},   {"nickel", "Ni"},   {"silicon", "Si"}};
  const auto found = common.find(lower_case(name));
  const std::string formula = found == common.end() ? name : found->second;
  if (Refractive_Index_Re(formula.c_str(), 10, 1, nullptr) == 0) {
    fail<DataError>(
        "unknown material \"{}\"; expected a formula such as Be or SiO2, diamond, or a NIST name",
        name);
  }
  if (!density && lower_case(name) == "diamond") density = 3.515;
  // Carbon's depends on its form.
  if (!density && formula != "C") density = tabulated_density(formula);
  if (!density || *density <= 0) fail<DataError>("{} needs density_g_cm3", name);
  return {formula, *density};
}

OpticalConstants Material::at(double kev) const {
  if (formula.empty()) return {delta / (kev * kev), attenuation};
  xrl_error* error = nullptr;
  const xrlComplex index = Refractive_Index(formula.c_str(), kev, density, &error);
  if (error) {
    xrl_error_free(error);
    fail<DataError>("xraylib has no constants for {} at {:g} keV", formula, kev);
  }
  return {1 - index.re, 4 * std::numbers::pi * index.im * kev / metre_kev};
}

}  // namespace beamcl
