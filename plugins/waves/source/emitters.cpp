// Each kind of source, in a plane some way from it.
#include "physics/propagators.hpp"
#include "waves/grid/resampling.hpp"
#include "waves/source/source.hpp"

namespace beamcl::waves {
namespace {

using std::numbers::pi;

constexpr double sigmas = 4.5;
// Of an undulator's sinc^2. It fades out between these, and loses 0.6% of its light.
constexpr double whole_lobes = 14, last_lobe = 20;
// A source is far when its rays have spread by so many times its size.
constexpr double far_ratio = 20;

constexpr std::size_t slow_points = 32;

double gaussian(double value, double rms) {
  return std::exp(-value * value / (2 * rms * rms));
}

// A Gaussian of this rms, convolved with an even spread of this width.
struct Spread {
  double reach() const { return sigmas * rms + width / 2; }
  double density(double place, double cell) const {
    if (width == 0) return gaussian(place, rms) / (std::sqrt(2 * pi) * rms);
    const double blur = std::numbers::sqrt2 * std::max(rms, 0.3 * cell), arm = std::abs(place);
    return (std::erfc((arm - width / 2) / blur) - std::erfc((arm + width / 2) / blur)) /
           (2 * width);
  }
  double transform(double wavenumber) const {
    return gaussian(wavenumber * rms, 1) * sinc(wavenumber * width / 2);
  }

  double rms, width;
};

// Every place has the same spread of angles about the wavefront.
Emitter schell_emitter(double position, double curvature, const Spread& places,
                       const Spread& angles, double wavelength) {
  const Window front{0, 2 * places.reach(), 0, curvature};
  const bool is_sharp = places.rms < places.width / 50;
  const double own_angles =
      is_sharp ? 2 * wavelength / places.width : sigmas * wavelength / (4 * pi * places.rms);
  return {position,
          front,
          PhaseSpace::around(front, std::hypot(angles.reach(), own_angles)),
          is_sharp ? places.width : HUGE_VAL,
          [=](double distance) { return angles.transform(2 * pi * distance / wavelength); },
          [=](double place, double cell) { return std::sqrt(places.density(place, cell)); }};
}

// Below the limit of diffraction, that which decides the beam's width at the position is kept.
Emitter gauss_schell(double size, double divergence, double position, double wavelength) {
  const double least = wavelength / (4 * pi);
  if (size * divergence < least && (size == 0 || divergence * position > size))
    size = least / divergence;
  divergence = std::max(divergence, least / size);
  const double width = std::hypot(size, divergence * position), spread = size * divergence / width;
  Emitter made = schell_emitter(
      position, position * std::pow(divergence / width, 2), {width, 0},
      {std::sqrt(std::max(spread * spread - std::pow(least / width, 2), 0.0)), 0}, wavelength);
  std::vector<Pair> ellipse;
  for (int i = 0; i < 24; ++i) {
    const Complex corner = std::polar(sigmas, i * pi / 12);
    ellipse.push_back({width * corner.real(),
                       spread * corner.imag() + made.front.direction(width * corner.real())});
  }
  made.space = PhaseSpace(ellipse);
  return made;
}

Emitter geometric(const Spread& places, const Spread& angles, double position, double wavelength) {
  if (places.reach() + angles.reach() == 0)
    throw DataError("waves need a source with a size or a divergence, along x and along z");
  if (places.width + angles.width == 0)
    return gauss_schell(places.rms, angles.rms, position, wavelength);
  if (position * angles.reach() < far_ratio * places.reach())
    return schell_emitter(angles.reach() == 0 ? position : 0, 0, places, angles, wavelength);
  if (position == 0) position = far_ratio * wavelength / std::pow(angles.reach(), 2);
  const double blur = std::hypot(position * angles.rms, places.rms, places.width / std::sqrt(12));
  return schell_emitter(position, 1 / position, {blur, position * angles.width},
                        {places.rms / position, places.width / position}, wavelength);
}

// An electron at x0 with the angle a shifts its light by s = x0 + a L, and tilts it by -x0 / L from
// the sphere. For a given s, x0 is Gaussian. One electron's light has angles up to `own_angles`.
Emitter electron_beam(const beamline::Electrons& electrons, std::size_t axis, double position,
                      double reach, double own_angles, double wavelength) {
  const double size = electrons.size[axis],
               shift = std::hypot(size, electrons.divergence[axis] * position);
  const Window front{0, 2 * (reach + sigmas * shift), 0, 1 / position};
  const double rest = shift > 0 ? size * electrons.divergence[axis] / shift : 0;
  Emitter made{
      .position = position,
      .front = front,
      .space = PhaseSpace::around(front, own_angles + sigmas * size / position),
      .coherence =
          [=](double distance) { return gaussian(2 * pi * distance * rest / wavelength, 1); },
      .shift = shift,
      .reach = reach};
  if (shift == 0) return made;
  made.tilt_for_shift = -std::pow(size / shift, 2) / position;
  const double coherent = std::min(front.width, sigmas * wavelength / (2 * pi * rest));
  made.shift_step =
      1 / (0.8 / shift + (2 * own_angles - made.tilt_for_shift * coherent) / wavelength);
  return made;
}

}  // namespace

Emitter emitter_of(const beamline::Source& source, const Wave& wave, std::size_t axis,
                   double position) {
  const double wavelength = wave.wavelength();
  if (const auto& own = source.undulator) {
    position = std::max(position, 4 * own->length());
    const double angle = own->angle_of(last_lobe, wave.kev);
    return electron_beam(own->electrons, axis, position, angle * position,
                         0.65 * angle * own->length() / position, wavelength);
  }
  if (!source.magnet || axis == 0)
    return geometric({source.size[axis], source.width[axis]},
                     {source.divergence[axis], source.fan[axis]}, position, wavelength);
  position = std::max(position, 1.0);
  const double reach = source.magnet->widest_angle(wave.kev) * position,
               unit = std::sqrt(source.fan[0] / (position * source.flux.value()));
  Emitter made = electron_beam(source.magnet->electrons, axis, position, reach,
                               3 * wavelength / reach, wavelength);
  made.amplitude = [=, magnet = *source.magnet](double place, double /*cell*/) {
    return unit * magnet.amplitudes(place / position, wave.kev)[wave.polarisation];
  };
  return made;
}

// The undulator is a line of point sources, which is right in its near field too.
Factors undulator_field(const beamline::Source& source, const Wave& wave, const Pair& positions,
                        Windows& windows) {
  const beamline::Undulator& own = source.undulator.value();
  const double off = own.lobes_off(wave.kev), wavelength = wave.wavelength();
  const double whole = own.angle_of(whole_lobes, wave.kev),
               last = own.angle_of(last_lobe, wave.kev);
  Counts counts{};
  double all_lobes = std::abs(off);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double angle = windows[axis].span().farthest_from({0, 0}) / positions[axis],
                 lobes = own.length() * angle * angle / (2 * wavelength);
    counts[axis] = static_cast<std::size_t>(16 * lobes) + 48;
    windows[axis].width *=
        static_cast<double>(counts[axis] + 16) / static_cast<double>(counts[axis]);
    counts[axis] += 16;
    all_lobes += 1.5 * lobes;
  }
  const auto sources = static_cast<std::size_t>(3 * all_lobes) + 48;
  std::vector<Complex> table(counts[0] * counts[1]);
  for (std::size_t i = 0; i < sources; ++i) {
    // Gauss and Chebyshev's nodes, along the undulator.
    const double node = pi * (static_cast<double>(i) + 0.5) / static_cast<double>(sources),
                 share = std::cos(node) / 2;
    std::array<std::vector<Complex>, 2> lines;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double distance = positions[axis] - share * own.length();
      for (std::size_t j = 0; j < counts[axis]; ++j) {
        const double place = windows[axis].place(j, counts[axis]);
        lines[axis].push_back(
            fade(std::abs(place) / positions[axis], whole, last) *
            std::sqrt(windows[axis].cell(counts[axis]) / distance) *
            phase_of(place * place / 2 * (1 / distance - 1 / positions[axis]), wavelength));
      }
    }
    const Complex weight = std::polar(std::sin(node) * pi / (2.0 * static_cast<double>(sources)),
                                      2 * pi * off * share);
    for (std::size_t row = 0; row < counts[1]; ++row) {
      const Complex factor = weight * lines[1][row];
      for (std::size_t j = 0; j < counts[0]; ++j)
        table[row * counts[0] + j] += factor * lines[0][j];
    }
  }
  const Counts sides{slow_points, slow_points};
  Numbers slow;
  for (std::size_t i = 0; i < sides[0] * sides[1]; ++i)
    slow.push_back(own.amplitude({windows[0].place(i % sides[0], sides[0]) / positions[0],
                                  windows[1].place(i / sides[0], sides[1]) / positions[1]},
                                 wave.kev) /
                   std::sqrt(source.flux.value()));
  slow = resampled(Resampling::Of::smooth_values, slow, windows, sides, windows, counts);
  for (std::size_t i = 0; i < table.size(); ++i) table[i] *= slow[i];
  return factors_of(std::move(table), counts);
}

}  // namespace beamcl::waves
