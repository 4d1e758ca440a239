#include "waves/energies.hpp"

#include <algorithm>
#include <numbers>

#include "beamline/positions.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t first_energies = 7;
constexpr std::size_t most_energies = 1600;
constexpr int most_refinements = 16;

}  // namespace

Energies::Energies(const beamline::Source& source) : source_(source) {
  const beamline::Spectrum& spectrum = source.spectrum;
  if (spectrum.bandwidth == 0) return;
  const double half =
      spectrum.bandwidth / 2 * (spectrum.is_flat ? 1 : beamline::Spectrum::band_span);
  const beamline::Steps steps{1 - half, 1 + half,
                              can_be_refined() ? first_energies : spectrum.bandwidth_steps};
  for (std::size_t i = 0; i < steps.count; ++i) ratios_.push_back(steps.at(i));
}

// A band is summed by trapezoids.
std::map<double, double> Energies::weights() const {
  const beamline::Spectrum& spectrum = source_.spectrum;
  std::map<double, double> all;
  for (std::size_t i = 0; i < spectrum.lines.size() && ratios_.empty(); ++i)
    all[spectrum.lines[i].ratio] += spectrum.lines[i].weight;
  for (const double ratio : ratios_) {
    const double widths = (ratio - 1) / spectrum.bandwidth;
    const double density = spectrum.is_flat ? 1
                                            : 2 * std::sqrt(std::numbers::ln2 / std::numbers::pi) *
                                                  std::exp2(-4 * widths * widths);
    // A machine's flux counts in 0.1% of each energy.
    all[ratio] = step_at(ratio) * density / (source_.undulator || source_.magnet ? ratio : 1);
  }
  return all;
}

double Energies::step_at(double ratio) const {
  if (ratios_.empty()) return 1;
  const auto own = std::ranges::lower_bound(ratios_, ratio);
  return (own[own + 1 == ratios_.end() ? 0 : 1] - own[own == ratios_.begin() ? 0 : -1]) /
         (2 * source_.spectrum.bandwidth);
}

bool Energies::can_be_refined() const {
  return source_.spectrum.bandwidth > 0 && source_.spectrum.bandwidth_steps == 0;
}

bool Energies::refine(const std::function<bool(double)>& matters) {
  Numbers finer{ratios_[0]};
  for (std::size_t i = 1; i < ratios_.size(); ++i) {
    if (matters(ratios_[i - 1]) || matters(ratios_[i]))
      finer.push_back((ratios_[i - 1] + ratios_[i]) / 2);
    finer.push_back(ratios_[i]);
  }
  if (finer.size() > most_energies || ++refinements_ > most_refinements) return false;
  ratios_ = finer;
  return true;
}

}  // namespace beamcl::waves
