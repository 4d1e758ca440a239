#include "beamline/machine_sources.hpp"

#include <algorithm>
#include <complex>
#include <numbers>

#include "base/text.hpp"
#include "beamline/source.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {
namespace {

using std::numbers::pi;

constexpr double fine_structure = 7.2973525693e-3;
constexpr std::size_t angle_cells = 1200, rings = 60;
// Of the undulator's sinc^2, beyond its brightest ring. The rest holds 0.1% of the light.
constexpr double undulator_lobes = 100;

void take_cells(const Table& table, Source& source, std::vector<SourceCell> cells) {
  double flux = 0;
  for (SourceCell& cell : cells) {
    // The formulas count in 0.1% of each energy, but a band's cells are equally wide.
    if (source.spectrum.bandwidth > 0) cell.weight /= 1 + cell.detuning;
    flux += cell.weight;
  }
  if (!(flux > 1e-30)) table.refuse("energy", "the source gives no light at this energy");
  source.cells = std::move(cells);
  source.flux = flux;
}

// The mean of the amplitude's square around rings, at even steps out to this angle.
Numbers ring_fluxes(const Undulator& undulator, double widest, double kev) {
  constexpr int azimuths = 6;
  Numbers fluxes(rings + 1);
  for (std::size_t ring = 0; ring <= rings; ++ring) {
    for (int i = 0; i < azimuths; ++i) {
      const auto angles =
          std::polar(widest * static_cast<double>(ring) / rings, pi / 2 * (i + 0.5) / azimuths);
      fluxes[ring] +=
          std::pow(undulator.amplitude({angles.real(), angles.imag()}, kev), 2) / azimuths;
    }
  }
  return fluxes;
}

// Poles of 3/4 and 1/4 of the field, at each end, bring the orbit back to the axis. This is their
// share of the radiation integral on the axis, in periods.
double worth_of_end_poles(double k, double harmonic) {
  constexpr int steps = 2000;
  const auto integral = [&](const auto& slope_at) {
    double phase = 0, sum = 0;
    for (int i = 0; i < steps; ++i) {
      const double slope = k * slope_at(2 * pi * (i + 0.5) / steps),
                   advance = harmonic * (1 + slope * slope) / (1 + k * k / 2) * 2 * pi / steps;
      sum += slope * std::cos(phase + advance / 2);
      phase += advance;
    }
    return sum;
  };
  const double end =
      integral([](double t) { return t < pi ? (1 + 3 * std::cos(t)) / 4 : (std::cos(t) - 1) / 4; });
  return std::clamp(2 * end / integral([](double t) { return std::cos(t); }), -0.5, 2.0);
}

}  // namespace

Electrons Electrons::read(Table& table) {
  return {1e6 * table.required("electron_gev", plain, {0.01, true, 1000}) / electron_kev,
          table.required("current_a", plain, positive),
          read_pair(table, "size", length, 0, not_negative),
          read_pair(table, "divergence", Quantity::angle, 0, not_negative)};
}

double Electrons::unit_flux() const {
  return fine_structure * gamma * gamma * amperes / (1e-3 * joules_per_kev) * 1e-3;
}

double Undulator::first_kev() const {
  return metre_kev * 2 * electrons.gamma * electrons.gamma / (period * (1 + k * k / 2));
}

double Undulator::harmonic(double kev) const {
  return 2 * std::floor(kev / first_kev() / 2) + 1;
}

// The radiation integral over one period. On the axis it gives the usual Bessel functions.
double Undulator::amplitude(const Pair& angles, double kev) const {
  const double n = harmonic(kev), x = electrons.gamma * angles[0], z = electrons.gamma * angles[1],
               scale = n / (1 + k * k / 2 + x * x + z * z), steps = 4 * n + 12;
  Pair sums{};
  for (int i = 0; i < steps; ++i) {
    const double t = pi * (i + 0.5) / steps,
                 wave = std::cos(n * t + scale * k * std::sin(t) * (k * std::cos(t) / 2 - 2 * x));
    sums = {sums[0] + (x - k * std::cos(t)) * wave, sums[1] + z * wave};
  }
  return std::sqrt(electrons.unit_flux()) * periods * 2 * scale / steps *
         std::copysign(std::hypot(sums[0], sums[1]), sums[0]);
}

double Undulator::angle_of(double lobes, double kev) const {
  return std::sqrt((std::max(-lobes_off(kev), 0.0) + lobes) * 2 * metre_kev / kev / length());
}

// Schwinger's.
Pair BendingMagnet::amplitudes(double angle, double kev) const {
  const double y = kev / critical_kev, scaled = angle * electrons.gamma,
               squared = 1 + scaled * scaled, xi = y * std::pow(squared, 1.5) / 2;
  const double unit = std::sqrt(3 * electrons.unit_flux()) / (2 * pi) * y * squared;
  return {unit * std::cyl_bessel_k(2.0 / 3, xi),
          unit * scaled / std::sqrt(squared) * std::cyl_bessel_k(1.0 / 3, xi)};
}

double BendingMagnet::widest_angle(double kev) const {
  return std::sqrt(std::pow(1 + 12 * critical_kev / kev, 2.0 / 3) - 1) / electrons.gamma;
}

void read_undulator(Table& table, Source& source) {
  Undulator own{Electrons::read(table), table.required("period", length, positive),
                table.required("periods", plain, {1, true, 1e5}),
                table.required("k", plain, {0, false, 30})};
  const bool has_end_poles = table.flag("end_poles", true);
  table.finish();
  if (has_end_poles) own.periods += worth_of_end_poles(own.k, own.harmonic(source.spectrum.kev));
  std::vector<SourceCell> cells;
  for (const SourceCell& band : source.cells) {
    const double kev = source.spectrum.kev * (1 + band.detuning), off = own.lobes_off(kev);
    if (std::abs(off) > 0.3 * own.periods)
      table.refuse(
          "energy",
          fmt::format(
              "only energies near an odd harmonic are modelled, and the nearest is at {:.5g} keV",
              own.harmonic(kev) * own.first_kev()));
    const double widest = own.angle_of(std::min(undulator_lobes, own.periods / 2), kev),
                 step = widest / angle_cells;
    const Numbers fluxes = ring_fluxes(own, widest, kev);
    for (std::size_t i = 0; i < angle_cells; ++i) {
      const double angle = (static_cast<double>(i) + 0.5) * step,
                   phase = pi * (off + own.length() * angle * angle * kev / (2 * metre_kev));
      const std::size_t ring = i * rings / angle_cells;
      const double peak = std::lerp(fluxes[ring], fluxes[ring + 1],
                                    angle / widest * rings - static_cast<double>(ring));
      cells.push_back({band.weight * peak * std::pow(sinc(phase), 2) * 2 * pi * angle * step,
                       band.detuning, band.detuning_width, angle, step});
    }
  }
  source.undulator = own;
  source.divergence = own.electrons.divergence;
  take_cells(table, source, cells);
  // Of one electron's light, by Elleaume's Gaussian fit.
  const double size = 2.74 * std::sqrt(metre_kev / source.spectrum.kev * own.length()) / (4 * pi);
  source.size = {std::hypot(own.electrons.size[0], size), std::hypot(own.electrons.size[1], size)};
}

void read_bending_magnet(Table& table, Source& source) {
  BendingMagnet own{Electrons::read(table)};
  const double gev = 1e-6 * own.electrons.gamma * electron_kev;
  own.critical_kev = 0.6650255 * gev * gev * table.required("field_t", plain, positive);
  source.fan[0] = table.required("fan_x", Quantity::angle, positive);
  table.finish();
  std::vector<SourceCell> cells;
  constexpr std::size_t count = angle_cells / 4;
  for (const SourceCell& band : source.cells) {
    const double kev = source.spectrum.kev * (1 + band.detuning),
                 step = 2 * own.widest_angle(kev) / count;
    for (std::size_t i = 0; i < count && kev < 100 * own.critical_kev; ++i) {
      const double angle = (static_cast<double>(i) + 0.5 - count / 2.0) * step;
      const auto [along_x, along_z] = own.amplitudes(angle, kev);
      const double flux = along_x * along_x + along_z * along_z;
      cells.push_back({band.weight * flux * step * source.fan[0], band.detuning,
                       band.detuning_width, angle, step, along_z * std::abs(along_z) / flux});
    }
  }
  source.magnet = own;
  source.size = own.electrons.size;
  source.divergence = own.electrons.divergence;
  take_cells(table, source, cells);
}

}  // namespace beamcl::beamline
