#include "fresnel1d/beamline/layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "physics/constants.hpp"

namespace beamcl::fresnel1d {
namespace {

constexpr std::size_t fewest_points = 1 << 14;
constexpr std::size_t most_points = 1 << 23;
// Of the grid, for a focus scan that nobody asked for.
constexpr std::size_t most_growth = 8;
constexpr double reach_in_sigmas = 5;
// Twice that, so that the intensity is sampled too.
constexpr double band_in_sigmas = 10;
constexpr double margin_in_zones = 10;
// Of a slit's diffraction pattern.
constexpr double margin_in_lobes = 20;
constexpr double band_in_lobes = 100;

// The means and covariances of place and angle.
struct Envelope {
  void drift(double distance) {
    x += distance * angle;
    xx += distance * (2 * xa + distance * aa);
    xa += distance * aa;
  }
  void bend(double power, double centre) {
    angle -= power * (x - centre);
    aa += power * (power * xx - 2 * xa);
    xa -= power * xx;
  }
  // By a Gaussian transmittance, which also diffracts.
  void narrow(double centre, double variance, double wavelength) {
    const double kept = variance / (xx + variance);
    angle += xa / (xx + variance) * (centre - x);
    x += (1 - kept) * (centre - x);
    aa += std::pow(wavelength / (4 * std::numbers::pi), 2) / variance - xa * xa / (xx + variance);
    xa *= kept;
    xx *= kept;
  }
  // To the rms width of a full opening, if it is wider.
  void clip(double centre, double opening, double wavelength) {
    const double full = opening * opening / 12;
    if (xx > 1.0001 * full) narrow(centre, full * xx / (xx - full), wavelength);
  }
  double reach(double sigmas) const { return std::abs(x) + sigmas * std::sqrt(std::abs(xx)); }
  double band(double sigmas) const { return std::abs(angle) + sigmas * std::sqrt(std::abs(aa)); }

  double x = 0, angle = 0, xx = 0, xa = 0, aa = 0;
};

// The variance of the Gaussian that its absorption makes. It may be infinite.
double absorption_variance(const Lens& lens, double kev) {
  return lens.radius / (lens.count * lens.faces * lens.material.at(kev).attenuation);
}

// The light goes through each lens's aperture, or `around` it where no frame stops it.
void pass(Envelope& beam, const Sheet& sheet, double kev, bool around) {
  const double wavelength = metre_kev / kev;
  if (sheet.is_closed())
    beam.clip((sheet.low + sheet.high) / 2, sheet.high - sheet.low, wavelength);
  if (sheet.optic) {
    beam.bend(sheet.optic->power(kev), 0);
    beam.aa += std::pow(sheet.optic->scatter, 2);
  }
  if (!sheet.lens) return;
  const Lens& lens = *sheet.lens;
  if (around && std::isfinite(lens.aperture) && !sheet.is_closed()) return;
  if (std::isfinite(lens.aperture)) beam.clip(lens.centre, lens.aperture, wavelength);
  if (const double variance = absorption_variance(lens, kev); std::isfinite(variance))
    beam.narrow(lens.centre, variance, wavelength);
  const double delta = lens.count * lens.material.at(kev).delta;
  beam.bend(lens.faces * delta / lens.radius, lens.centre);
  const auto gaps = static_cast<double>(lens.figure_error.size()) - 1;
  for (std::size_t i = 1; i < lens.figure_error.size(); ++i) {
    beam.aa +=
        std::pow(delta * (lens.figure_error[i] - lens.figure_error[i - 1]) * gaps / lens.aperture,
                 2) /
        gaps;
  }
}

// At the first element. An unbounded source has the rms width `sigma` there.
Envelope entering(const Beamline& beamline, double kev, double sigma) {
  const Source& source = beamline.source;
  const double first = beamline.sheets[0].position;
  if (source.is_unbounded()) {
    const double curvature = source.type == Source::Type::point ? 1 / first : 0;
    return {
        .xx = sigma * sigma, .xa = sigma * sigma * curvature, .aa = std::pow(sigma * curvature, 2)};
  }
  const double divergence =
      std::max(source.divergence, metre_kev / kev / (4 * std::numbers::pi * source.size));
  Envelope beam{.xx = source.size * source.size, .aa = divergence * divergence};
  beam.drift(first);
  return beam;
}

// How much of an unbounded source matters, up to the first element that bounds it.
double entrance_reach(const Beamline& beamline) {
  const double kev = std::ranges::max(beamline.energies());
  double reach = beamline.screen_width.value_or(0) / 2;
  double absorption = 0;
  double unframed = -1;
  for (const Sheet& sheet : beamline.sheets) {
    for (const double edge : {sheet.low, sheet.high})
      reach = std::max(reach, std::isfinite(edge) ? std::abs(edge) : 0);
    if (sheet.is_closed()) break;
    if (sheet.optic) reach = std::max(reach, sheet.optic->reach);
    if (sheet.optic && sheet.focuses()) unframed = std::max(unframed, 0.0);
    if (!sheet.lens) continue;
    const double offset = std::abs(sheet.lens->centre);
    if (std::isfinite(sheet.lens->aperture)) {
      reach = std::max(reach, offset + sheet.lens->aperture / 2);
    } else {
      absorption += 1 / absorption_variance(*sheet.lens, kev);
      unframed = std::max(unframed, offset);
    }
  }
  if (unframed < 0) return reach;
  if (absorption == 0)
    throw DataError("nothing bounds the beam: give the source a width, or the lenses an aperture");
  return std::max(reach, unframed + 6 / std::sqrt(absorption));
}

// Of the light that passes all apertures, from the last element. Not positive if there is none.
struct Waist {
  double distance;
  double depth;
};

Waist find_waist(const Beamline& beamline, double kev, double sigma) {
  Envelope beam = entering(beamline, kev, sigma);
  double last = beamline.sheets[0].position;
  for (Sheet sheet : beamline.sheets) {
    // Its scatter does not move the focus.
    if (sheet.lens) sheet.lens->figure_error.clear();
    if (sheet.optic)
      sheet.optic =
          std::make_shared<beamline::ThinOptic>(beamline::ThinOptic{.power = sheet.optic->power});
    beam.drift(sheet.position - std::exchange(last, sheet.position));
    pass(beam, sheet, kev, false);
  }
  const double distance = beamline.has_lens() ? -beam.xa / beam.aa : 0;
  return {distance, std::sqrt(std::abs(beam.xx / beam.aa - distance * distance))};
}

// Any edge gives fringes with a brightest plane. A focus is where the beam as a whole narrows, as
// seen from the last lens or from a slit after it. Behind a small aperture, diffraction draws the
// focus of a weak lens in to a third of the depth; that counts if the user looks so far.
bool converges(Beamline beamline, double kev, double sigma) {
  const double end = beamline.sheets.back().position;
  const double farthest = std::max(beamline.screen, beamline.focus_scan.to);
  for (;; beamline.sheets.pop_back()) {
    const double start = beamline.sheets.back().position;
    const auto [distance, depth] = find_waist(beamline, kev, sigma);
    const bool is_marked = distance > 0.5 * depth || start + depth / 3 < farthest;
    if (is_marked && start + distance > end) return true;
    if (beamline.sheets.back().focuses()) return false;
  }
}

// Neighbouring lines must focus within one depth of focus.
void sample_spectrum(Beamline& beamline, double sigma, const Log& log) {
  Source& source = beamline.source;
  if (source.bandwidth == 0) return;
  constexpr double nudge = 1e-6;
  double needed = 0;
  for (const double kev : beamline.energies()) {
    const Waist waist = find_waist(beamline, kev, sigma);
    const double shift = find_waist(beamline, kev * (1 + nudge), sigma).distance - waist.distance;
    needed = std::fmax(
        needed, std::abs(shift) / nudge * Source::band_span * source.bandwidth / waist.depth);
  }
  const auto chosen = static_cast<std::size_t>(std::clamp(needed, 20.0, 2000.0)) | 1;
  source.sample_band(source.bandwidth_steps > 0 ? source.bandwidth_steps : chosen);
  if (static_cast<double>(source.lines.size()) < 0.9 * needed) {
    log.warn("{} energies undersample the bandwidth; bandwidth_steps should be {:.0f}",
             source.lines.size(), needed);
  }
}

Steps choose_planes(const Beamline& beamline, double kev, double sigma, bool seeks_focus) {
  const Steps& planes = beamline.focus_scan;
  if (planes.from != planes.to) return planes;
  const double last = beamline.sheets.back().position;
  const auto [waist, depth] = find_waist(beamline, kev, sigma);
  if (!seeks_focus || !(waist > 0))
    return {last, beamline.screen, beamline.screen > last ? planes.count : 0};
  const double spread = std::ranges::max(beamline.source.lines, {}, &Source::Line::ratio).ratio - 1;
  const double half = 8 * depth + std::min(2 * spread, 1.0) * waist;
  return {last + std::max(waist - half, 0.1 * waist), last + waist + half, planes.count};
}

void warn_of_coma(const Beamline& beamline, double sigma, const Log& log) {
  const double kev = beamline.source.kev;
  Envelope beam = entering(beamline, kev, sigma);
  double last = beamline.sheets[0].position;
  for (const Sheet& sheet : beamline.sheets) {
    beam.drift(sheet.position - std::exchange(last, sheet.position));
    const double reach = std::min(beam.reach(2), sheet.high);
    if (sheet.optic &&
        std::abs(sheet.optic->coma * (beam.xa / beam.xx - sheet.optic->design_curvature)) *
                std::pow(reach, 3) >
            metre_kev / kev / 4)
      log.warn(
          "the mirror on line {} has aberrations for this beam, which fresnel1d leaves out; beamcl "
          "waves includes them",
          sheet.line);
    pass(beam, sheet, kev, false);
  }
}

// What the grid should cover, and the least that it must.
struct Needs {
  void include(const Envelope& beam, double wavelength, std::size_t line) {
    reach = std::max(reach, beam.reach(reach_in_sigmas));
    least_reach = std::max(least_reach, beam.reach(2));
    band = std::max(band, beam.band(band_in_sigmas) / wavelength);
    require_band(beam.band(4) / wavelength, line);
  }
  void require_band(double least, std::size_t line) {
    if (least > least_band) std::tie(least_band, finest_line) = std::pair(least, line);
  }

  double reach = 0;
  double margin = 0;
  double least_reach = 0;
  // In cycles a metre.
  double band = 0;
  double least_band = 0;
  std::size_t finest_line = 0;
};

// An edge in the beam sends light out at all angles, `distance` before the next element.
void add_edges(Needs& needs, const Envelope& beam, const Sheet& sheet, double wavelength,
               double distance, double to_screen) {
  const auto is_lit = [&](double edge) {
    return std::abs(edge - beam.x) < reach_in_sigmas * std::sqrt(beam.xx);
  };
  if (!is_lit(sheet.low) && !is_lit(sheet.high)) return;
  const double opening = sheet.high - sheet.low;
  const double detail = to_screen > 0 ? std::min(opening, std::sqrt(wavelength * to_screen))
                                      : std::min(opening, std::sqrt(beam.xx));
  needs.margin = std::max(needs.margin, margin_in_lobes * wavelength * distance / opening);
  needs.band = std::max(needs.band, band_in_lobes / detail);
  needs.require_band(5 / detail, sheet.line);
}

void add_structure(Needs& needs, const Envelope& beam, const Sheet& sheet, double wavelength,
                   double distance, double to_screen) {
  const beamline::ThinOptic& optic = *sheet.optic;
  if (optic.stop.width() > 0)
    add_edges(needs, beam, {.low = optic.stop.low, .high = optic.stop.high, .line = sheet.line},
              wavelength, distance, to_screen);
  needs.margin = std::max(needs.margin, wavelength * distance / optic.detail);
  needs.band = std::max(needs.band, 4 / optic.detail);
  needs.require_band(0.5 / optic.detail, sheet.line);
}

void add_run(Needs& needs, const Beamline& beamline, const Steps& planes, double kev, Envelope beam,
             bool around) {
  const double wavelength = metre_kev / kev;
  const double farthest = std::max(beamline.screen, planes.count > 0 ? planes.to : 0);
  const auto& sheets = beamline.sheets;
  for (auto sheet = sheets.begin(); sheet != sheets.end(); ++sheet) {
    const auto next = std::find_if(
        sheet, sheets.end(), [&](const Sheet& other) { return other.position > sheet->position; });
    const double distance = (next == sheets.end() ? farthest : next->position) - sheet->position;
    add_edges(needs, beam, *sheet, wavelength, distance, beamline.screen - sheet->position);
    if (sheet->optic)
      add_structure(needs, beam, *sheet, wavelength, distance, beamline.screen - sheet->position);
    pass(beam, *sheet, kev, around);
    if (next != sheet + 1) continue;
    needs.include(beam, wavelength, sheet->line);
    needs.margin = std::max(needs.margin, margin_in_zones * std::sqrt(wavelength * distance));
    beam.drift(distance);
  }
  needs.include(beam, wavelength, sheets.back().line);
}

BeamGrid grid_for(const Beamline& beamline, const Needs& needs, const Log& log) {
  const double wanted =
      2 * std::max(needs.reach + needs.margin, beamline.screen_width.value_or(0) / 2);
  const double period = beamline.grid_width.value_or(wanted) / BeamGrid::sound_share;
  const double points = beamline.grid_step ? period / *beamline.grid_step : period * 2 * needs.band;
  const auto count = std::bit_ceil(
      static_cast<std::size_t>(std::clamp<double>(points, fewest_points, most_points)));
  const BeamGrid grid{count, beamline.grid_step.value_or(period / static_cast<double>(count))};
  if (2 * grid.step * needs.least_band > 1) {
    log.warn(
        "the grid undersamples the element on line {}: its step is {:.3g} m, and should be below "
        "{:.3g} m",
        needs.finest_line, grid.step, 0.5 / needs.least_band);
  }
  if (const double width = BeamGrid::sound_share * grid.period(); width < 2 * needs.least_reach) {
    log.warn("the grid cuts the beam: it is {:.3g} m wide, and should be {:.3g} m", width, wanted);
  }
  return grid;
}

}  // namespace

Layout::Layout(Beamline& beamline, const Log& log) {
  const Numbers energies = beamline.energies();
  if (beamline.source.is_unbounded()) {
    const double distance = std::max(beamline.screen, beamline.focus_scan.to);
    const double zones =
        margin_in_zones * std::sqrt(metre_kev / std::ranges::min(energies) * distance);
    lit = entrance_reach(beamline) + zones;
    dark = lit + zones;
  }
  const double even_sigma = dark / std::sqrt(3.0);
  sample_spectrum(beamline, even_sigma, log);
  warn_of_coma(beamline, even_sigma, log);
  const auto plan = [&](const std::vector<bool>& seeks) {
    Needs needs;
    focus_scans.clear();
    for (const double mean : energies) {
      const Steps planes = choose_planes(beamline, mean, even_sigma, seeks[focus_scans.size()]);
      focus_scans.push_back(planes);
      for (const Source::Line& line : beamline.source.lines) {
        const double kev = mean * line.ratio;
        add_run(needs, beamline, planes, kev, entering(beamline, kev, even_sigma), false);
        add_run(needs, beamline, planes, kev, entering(beamline, kev, dark / reach_in_sigmas),
                true);
      }
    }
    return needs;
  };
  for (const double mean : energies)
    seeks_focus.push_back(beamline.has_lens() && converges(beamline, mean, even_sigma));
  if (beamline.has_lens() && beamline.focus_scan.count > 0 && !seeks_focus[0])
    log.warn("there is no focus: the beam does not converge after the last element");
  const std::vector<bool> never(energies.size(), false);
  const std::size_t least_points = grid_for(beamline, plan(never), {}).count;
  if (grid_for(beamline, plan(seeks_focus), {}).count > most_growth * least_points) {
    log.warn(
        "the focus is near {:.4g} m, too far beyond the screen to scan by default; [focus_scan] "
        "sets a range",
        beamline.sheets.back().position + find_waist(beamline, energies[0], even_sigma).distance);
    seeks_focus = never;
  }
  grid = grid_for(beamline, plan(seeks_focus), log);
}

double Layout::sound_reach(const Beamline& beamline, double position) const {
  const double on_grid = BeamGrid::sound_share * grid.period() / 2;
  const bool is_bounded = std::ranges::any_of(beamline.sheets, [](const Sheet& sheet) {
    return sheet.is_closed() || (sheet.lens && std::isinf(sheet.lens->aperture));
  });
  const bool spreads = beamline.source.type == Source::Type::point;
  return is_bounded
             ? on_grid
             : std::min(on_grid, lit * (spreads ? position / beamline.sheets[0].position : 1));
}

}  // namespace beamcl::fresnel1d
