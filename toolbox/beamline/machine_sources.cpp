// Undulators and bending magnets, by their far fields.
#include <algorithm>
#include <numbers>

#include "base/text.hpp"
#include "beamline/source.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {
namespace {

using std::numbers::pi;

constexpr double fine_structure = 7.2973525693e-3;
constexpr std::size_t angle_cells = 1200;
// Of the undulator's sinc^2, beyond its brightest ring. The rest holds 0.1% of the light.
constexpr double undulator_lobes = 100;

struct Electrons {
  Electrons(Table& table, Source& source)
      : gev(table.required("electron_gev", plain, {0.01, true, 1000})),
        amperes(table.required("current_a", plain, positive)) {
    source.size = read_pair(table, "size", length, 0, not_negative);
    source.divergence = read_pair(table, "divergence", Quantity::angle, 0, not_negative);
  }

  double gamma() const { return 1e6 * gev / electron_kev; }
  // In photons a second, steradian and 0.1% of bandwidth.
  double unit_flux() const {
    return fine_structure * gamma() * gamma() * amperes / (1e-3 * joules_per_kev) * 1e-3;
  }

  double gev;
  double amperes;
};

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

}  // namespace

// Near an odd harmonic n, the flux at the angle t is that on the axis at resonance, times
// sinc^2(pi N (E / E1(t) - n)).
void read_undulator(Table& table, Source& source) {
  const Electrons electrons(table, source);
  const double period = table.required("period", length, positive),
               periods = table.required("periods", plain, {1, true, 1e5}),
               k = table.required("k", plain, {0, false, 30});
  table.finish();
  const double stretch = 1 + k * k / 2, gamma = electrons.gamma(),
               first_kev = metre_kev * 2 * gamma * gamma / (period * stretch);
  std::vector<SourceCell> cells;
  for (const SourceCell& band : source.cells) {
    const double ratio = source.spectrum.kev * (1 + band.detuning) / first_kev,
                 n = 2 * std::floor(ratio / 2) + 1;
    if (std::abs(ratio - n) > 0.3)
      table.refuse(
          "energy",
          fmt::format(
              "only energies near an odd harmonic are modelled, and the nearest is at {:.5g} keV",
              n * first_kev));
    const double argument = n * k * k / (4 * stretch);
    const double on_axis =
        electrons.unit_flux() * std::pow(periods * n * k / stretch *
                                             (std::cyl_bessel_j((n - 1) / 2, argument) -
                                              std::cyl_bessel_j((n + 1) / 2, argument)),
                                         2);
    const double beyond = std::max(n - ratio, 0.0) + std::min(undulator_lobes / periods, 0.5);
    const double step = std::sqrt(beyond / ratio * stretch) / gamma / angle_cells;
    for (std::size_t i = 0; i < angle_cells; ++i) {
      const double angle = (static_cast<double>(i) + 0.5) * step,
                   phase = pi * periods * (ratio * (1 + std::pow(gamma * angle, 2) / stretch) - n);
      cells.push_back({band.weight * on_axis *
                           (phase == 0 ? 1 : std::pow(std::sin(phase) / phase, 2)) * 2 * pi *
                           angle * step,
                       band.detuning, band.detuning_width, angle, step});
    }
  }
  source.angles = Source::Angles::radial;
  take_cells(table, source, cells);
  // Of one electron's light, by Elleaume's Gaussian fit.
  const double own_size =
      2.74 * std::sqrt(metre_kev / source.spectrum.kev * period * periods) / (4 * pi);
  for (double& size : source.size) size = std::hypot(size, own_size);
}

void read_bending_magnet(Table& table, Source& source) {
  const Electrons electrons(table, source);
  const double critical_kev =
      0.6650255 * electrons.gev * electrons.gev * table.required("field_t", plain, positive);
  source.fan[0] = table.required("fan_x", Quantity::angle, positive);
  table.finish();
  std::vector<SourceCell> cells;
  constexpr std::size_t count = angle_cells / 4;
  for (const SourceCell& band : source.cells) {
    const double y = source.spectrum.kev * (1 + band.detuning) / critical_kev;
    // In units of 1 / gamma. The amplitude has fallen by exp(-6) at the ends.
    const double step = 2 * std::sqrt(std::pow(1 + 12 / y, 2.0 / 3) - 1) / count;
    for (std::size_t i = 0; i < count && y < 100; ++i) {
      const double angle = (static_cast<double>(i) + 0.5 - count / 2.0) * step,
                   squared = 1 + angle * angle, xi = y * std::pow(squared, 1.5) / 2;
      const double horizontal = std::pow(std::cyl_bessel_k(2.0 / 3, xi), 2),
                   vertical = angle * angle / squared * std::pow(std::cyl_bessel_k(1.0 / 3, xi), 2);
      const double flux = electrons.unit_flux() * 3 / (4 * pi * pi) * std::pow(y * squared, 2) *
                          (horizontal + vertical),
                   gamma = electrons.gamma();
      cells.push_back({band.weight * flux * step / gamma * source.fan[0], band.detuning,
                       band.detuning_width, angle / gamma, step / gamma,
                       std::copysign(vertical / (horizontal + vertical), angle)});
    }
  }
  source.angles = Source::Angles::vertical;
  take_cells(table, source, cells);
}

}  // namespace beamcl::beamline
