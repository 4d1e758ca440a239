#include "fresnel1d/waves/optics.hpp"

#include "base/double_double.hpp"
#include "base/parallel.hpp"
#include "physics/constants.hpp"
#include "physics/propagators.hpp"

namespace beamcl::fresnel1d {

Mask mask_of(std::span<const Sheet> sheets, const BeamGrid& grid, double kev) {
  Mask mask{std::vector<Complex>(grid.count / 2), Numbers(grid.count / 2)};
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  std::vector<std::pair<const Lens*, OpticalConstants>> lenses;
  std::vector<std::pair<Interval, beamline::ThinOptic::Amplitude>> optics;
  double power = 0;
  for (const Sheet& sheet : sheets) {
    if (sheet.optic) optics.emplace_back(sheet.optic->stop, sheet.optic->amplitude(kev));
    if (sheet.optic) power += sheet.optic->power(kev);
    low = std::max(low, sheet.low);
    high = std::min(high, sheet.high);
    if (sheet.lens) lenses.emplace_back(&*sheet.lens, sheet.lens->material.at(kev));
  }
  parallel_pieces(grid.count / 2, 8192, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      const double x = grid.x(i);
      const auto share_within = [&](const Interval& span) {
        return std::max(
                   std::min(span.high - x, grid.step / 2) - std::max(span.low - x, -grid.step / 2),
                   0.0) /
               grid.step;
      };
      double open = share_within({low, high});
      if (open <= 0) continue;
      Complex through = 1;
      for (const auto& [stop, amplitude] : optics) {
        open *= 1 - share_within(stop);
        through *= amplitude(x);
      }
      // An ideal lens makes a true sphere, as the drifts need.
      double turns = power == 0 ? 0 : -excess(x * x * power * power) / power * kev / metre_kev;
      double absorbed = 0;
      for (const auto& [lens, constants] : lenses) {
        const double thickness = lens->count * lens->thickness(x - lens->centre);
        turns -= constants.delta * thickness * kev / metre_kev;
        absorbed += constants.attenuation * thickness;
      }
      const double kept = std::exp(-absorbed / 2) *
                          fade(2 * std::abs(x) / grid.period(), BeamGrid::sound_share, 0.5);
      mask.amplitude[i] = open * kept * through * phasor({turns});
      mask.transmittance[i] = open * kept * kept * std::norm(through);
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
