#include "beamline/spectrum.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "beamline/positions.hpp"

namespace beamcl::beamline {

void Spectrum::sample_band(std::size_t count) {
  lines.clear();
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double widths = Steps{-band_span / 2, band_span / 2, count}.at(i);
    total +=
        lines.emplace_back(Line{1 + widths * bandwidth, std::exp2(-4 * widths * widths)}).weight;
  }
  for (Line& line : lines) line.weight /= total;
}

void read_spectrum(Table& table, Spectrum& source) {
  Numbers energies = table.numbers("energy", Quantity::energy, positive);
  Numbers weights = table.numbers("weights", plain, not_negative);
  source.bandwidth = table.number("bandwidth", plain, {0, true, 0.5}).value_or(0);
  source.bandwidth_steps = table.count("bandwidth_steps", 0, 3, 10001);
  if (energies.empty()) energies = {table.required("energy", Quantity::energy)};
  if (weights.empty()) weights.assign(energies.size(), 1);
  if (weights.size() != energies.size() || std::ranges::max(weights) == 0) {
    table.refuse("weights", fmt::format("expected {} weights, one for each energy, not all 0",
                                        energies.size()));
  }
  if (source.bandwidth > 0 && energies.size() > 1)
    table.refuse("bandwidth", "give a bandwidth or a list of energies, not both");
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  source.kev = std::inner_product(energies.begin(), energies.end(), weights.begin(), 0.0) / total;
  for (std::size_t i = 0; i < energies.size(); ++i)
    source.lines.push_back({energies[i] / source.kev, weights[i] / total});
  if (source.bandwidth > 0) source.sample_band(3);
}

MaterialKeys::MaterialKeys(Table& table, std::string key)
    : key_(std::move(key)),
      name_(table.text(key_)),
      density_(table.number("density_g_cm3", plain, {0, false, 30})),
      delta_(table.number("delta", plain, {0, false, 0.5})),
      attenuation_(table.number("attenuation_per_m", plain, not_negative)) {}

Material MaterialKeys::material(const Table& table, const Light& light) const {
  if (name_ ? delta_ || attenuation_ : !delta_ || density_)
    table.refuse(key_,
                 fmt::format("expected a {}, or else delta and perhaps attenuation_per_m", key_));
  Material found{.delta = delta_.value_or(0) * std::pow(light.spectrum.kev, 2),
                 .attenuation = attenuation_.value_or(0)};
  try {
    if (name_) found = Material::named(*name_, density_);
    for (const double kev : light.energies) {
      for (const Spectrum::Line& line : light.spectrum.lines) found.at(kev * line.ratio);
    }
  } catch (const DataError& error) {
    table.refuse(key_, error.what());
  }
  return found;
}

}  // namespace beamcl::beamline
