#include "fresnel1d/waves/optics.hpp"

#include "base/double_double.hpp"
#include "base/parallel.hpp"
#include "physics/constants.hpp"
#include "physics/propagators.hpp"

namespace beamcl::fresnel1d {

double fade(double distance, double whole, double none) {
  if (distance <= whole) return 1;
  const double rest = std::max((none - distance) / (none - whole), 0.0);
  return rest * rest * rest * (10 - rest * (15 - 6 * rest));
}

Mask mask_of(std::span<const Sheet> sheets, const BeamGrid& grid, double kev) {
  Mask mask{std::vector<Complex>(grid.count / 2), Numbers(grid.count / 2)};
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  std::vector<std::pair<const Lens*, OpticalConstants>> lenses;
  for (const Sheet& sheet : sheets) {
    low = std::max(low, sheet.low);
    high = std::min(high, sheet.high);
    if (sheet.lens) lenses.emplace_back(&*sheet.lens, sheet.lens->material.at(kev));
  }
  parallel_pieces(grid.count / 2, 8192, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const double x = grid.x(i);
      const double open =
          (std::min(high - x, grid.step / 2) - std::max(low - x, -grid.step / 2)) / grid.step;
      if (open <= 0) continue;
      double turns = 0;
      double absorbed = 0;
      for (const auto& [lens, constants] : lenses) {
        const double thickness = lens->count * lens->thickness(x - lens->centre);
        turns -= constants.delta * thickness * kev / metre_kev;
        absorbed += constants.attenuation * thickness;
      }
      const double kept = std::exp(-absorbed / 2) *
                          fade(2 * std::abs(x) / grid.period(), BeamGrid::sound_share, 0.5);
      mask.amplitude[i] = open * kept * phasor({turns});
      mask.transmittance[i] = open * kept * kept;
    }
  });
  return mask;
}

std::vector<Complex> drift_response(const BeamGrid& grid, double kev, double distance) {
  std::vector<Complex> response(grid.count, distance == 0 ? 1 : 0);
  if (distance == 0) return response;
  const double wavelength = metre_kev / kev;
  parallel_pieces(grid.count / 2, 8192, [&](Range part) {
    for (std::size_t k = part.first; k < part.end(); ++k) {
      const double sine = wavelength * static_cast<double>(k) / grid.period();
      if (sine >= 1) return;
      const double shift = distance * sine / std::sqrt(1 - sine * sine);
      const double kept = fade(shift / grid.period(), BeamGrid::sound_share, 0.5) *
                          fade(static_cast<double>(k) / static_cast<double>(grid.count), 0.4, 0.5);
      if (kept == 0) return;
      response[k] = kept * exact_transfer(distance / wavelength, sine * sine);
      response[(grid.count - k) % grid.count] = response[k];
    }
  });
  return response;
}

}  // namespace beamcl::fresnel1d
