#include "calibrate/calibrants.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "base/text.hpp"
#include "io/files/number_list.hpp"
#include "io/series/array_file.hpp"
#include "physics/constants.hpp"

namespace beamcl::calibrate {
namespace {

// Beyond these the rings of any powder are too faint and too dense to help.
constexpr std::size_t most_rings = 200;
constexpr int highest_index = 26;

// Gives 1 / d^2 in 1 / angstrom^2, or 0 where the space group forbids the reflection.
using Lattice = std::function<double(int h, int k, int l)>;

Calibrant from_lattice(const std::string& name, const Lattice& lattice) {
  Numbers angstroms;
  for (int h = 0; h <= highest_index; ++h) {
    for (int k = 0; k <= h; ++k) {
      for (int l = -highest_index; l <= highest_index; ++l) {
        if (const double inverse = lattice(h, k, l); inverse > 0)
          angstroms.push_back(1 / std::sqrt(inverse));
      }
    }
  }
  return calibrant_of(name, angstroms);
}

bool is_face_centred(int h, int k, int l) {
  return (h + k) % 2 == 0 && (k + l) % 2 == 0;
}

bool is_diamond(int h, int k, int l) {
  return is_face_centred(h, k, l) && (h % 2 != 0 || (h + k + l) % 4 == 0);
}

Lattice cubic(double a, const std::function<bool(int, int, int)>& is_allowed) {
  return [=](int h, int k, int l) {
    return is_allowed(h, k, l) ? (h * h + k * k + l * l) / (a * a) : 0;
  };
}

// R-3c, on hexagonal axes.
Lattice corundum(double a, double c) {
  return [=](int h, int k, int l) {
    const bool is_allowed = (k - h + l) % 3 == 0 && (k != 0 || l % 2 == 0);
    return is_allowed ? 4.0 * (h * h + h * k + k * k) / (3 * a * a) + l * l / (c * c) : 0;
  };
}

Calibrant layers(const std::string& name, double period) {
  Numbers angstroms;
  for (int order = 1; order <= highest_index; ++order) angstroms.push_back(period / order);
  return calibrant_of(name, angstroms);
}

}  // namespace

Numbers Calibrant::angles(double wavelength) const {
  Numbers all;
  for (const double d : d_spacings) {
    if (wavelength < 1.98 * d) all.push_back(2 * std::asin(wavelength / (2 * d)));
  }
  return all;
}

// docs/diffraction/calibrate.md gives the sources.
const std::vector<Calibrant>& built_in_calibrants() {
  static const std::vector<Calibrant> all{
      from_lattice("LaB6", cubic(4.156826, [](int, int, int) { return true; })),
      from_lattice("CeO2", cubic(5.411651, is_face_centred)),
      from_lattice("Si", cubic(5.4311946, is_diamond)),
      from_lattice("Ni", cubic(3.52387, is_face_centred)),
      from_lattice("Al2O3", corundum(4.759355, 12.99231)),
      from_lattice("alpha_Al2O3", corundum(4.7570, 12.9877)),
      from_lattice("Cr2O3", corundum(4.958979, 13.59592)),
      layers("AgBh", 58.380)};
  return all;
}

const Calibrant* find_calibrant(const std::string& name) {
  static const std::map<std::string, std::string> other_names{{"ceria", "ceo2"},
                                                              {"silicon", "si"},
                                                              {"nickel", "ni"},
                                                              {"alphaal2o3", "alpha_al2o3"},
                                                              {"corundum", "al2o3"},
                                                              {"alumina", "al2o3"},
                                                              {"silverbehenate", "agbh"},
                                                              {"agbeh", "agbh"},
                                                              {"agbe", "agbh"}};
  std::string plain = lower_case(joined(split(name, " _-"), ""));
  if (other_names.contains(plain)) plain = other_names.at(plain);
  for (const Calibrant& each : built_in_calibrants()) {
    if (lower_case(each.name) == plain) return &each;
  }
  return nullptr;
}

Calibrant calibrant_named(const std::string& name) {
  if (const Calibrant* found = find_calibrant(name)) return *found;
  if (std::error_code ignored; std::filesystem::exists(locate(name).file, ignored))
    return calibrant_of(
        name, read_number_list(name, {"the d-spacings", "d d_spacing dspacing spacing"}).values);
  std::vector<std::string> names;
  for (const Calibrant& each : built_in_calibrants()) names.push_back(each.name);
  if (name.empty())
    fail<UsageError>("the calibrant is missing: give {}, or a file of d-spacings", joined(names));
  fail<UsageError>("calibrant: \"{}\" is no file, and none that is built in; {}", name,
                   suggestion(name, names));
}

Calibrant calibrant_of(const std::string& name, Numbers angstroms) {
  for (double& d : angstroms) {
    if (!(d > 0.01 && d < 1e6))
      fail<DataError>("{}: expected d-spacings in angstroms, found {}", name, d);
    d *= angstrom;
  }
  std::ranges::sort(angstroms, std::greater());
  const auto [first, last] =
      std::ranges::unique(angstroms, [](double a, double b) { return a - b < 1e-6 * a; });
  angstroms.erase(first, last);
  if (angstroms.size() < 2)
    fail<DataError>("{}: expected two d-spacings or more, found {}", name, angstroms.size());
  angstroms.resize(std::min(angstroms.size(), most_rings));
  return {name, angstroms};
}

}  // namespace beamcl::calibrate
