#include "physics/material.hpp"

#include <xraylib.h>

#include <algorithm>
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

// Before formulas, since SU8, PC and PS can be read as such. A density of 0 is left to the tables.
std::optional<Material> common_material(const std::string& name) {
  static const std::vector<std::pair<std::string, Material>> materials{
      {"aluminium aluminum", {"Al"}},
      {"beryllium", {"Be"}},
      {"diamond cvddiamond", {"C", 3.515}},
      {"germanium", {"Ge"}},
      {"glassycarbon", {"C", 1.5}},
      {"graphite hopg", {"C", 2.26}},
      {"lithium", {"Li"}},
      {"nickel", {"Ni"}},
      {"silicon", {"Si"}},
      {"fusedsilica", {"SiO2", 2.2}},
      {"quartz", {"SiO2", 2.65}},
      {"sapphire", {"Al2O3", 3.98}},
      {"siliconcarbide", {"SiC", 3.21}},
      {"su8", {"C87H118O16", 1.2}},
      {"pmma acrylic", {"C5H8O2", 1.19}},
      {"kapton polyimide pi", {"C22H10N2O5", 1.42}},
      {"mylar pet", {"C10H8O4", 1.39}},
      {"polycarbonate pc", {"C16H14O3", 1.2}},
      {"polypropylene pp", {"C3H6", 0.9}},
      {"polystyrene ps", {"C8H8", 1.06}},
      {"pvc", {"C2H3Cl", 1.38}}};
  const std::string plain = lower_case(joined(split(name, " _-"), ""));
  for (const auto& [names, material] : materials) {
    if (std::ranges::count(split(names, " "), plain) > 0) return material;
  }
  return std::nullopt;
}

}  // namespace

Material Material::named(const std::string& name, std::optional<double> density) {
  const auto common = common_material(name);
  const std::string formula = common ? common->formula : name;
  if (Refractive_Index_Re(formula.c_str(), 10, 1, nullptr) == 0) {
    fail<DataError>(
        "unknown material \"{}\"; expected a formula such as Be or SiO2, a lens material such as "
        "diamond or SU8, or a NIST name",
        name);
  }
  if (!density && common && common->density > 0) density = common->density;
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
