#include "waves/source/source.hpp"

#include <bit>

#include "base/parallel.hpp"
#include "physics/propagators.hpp"
#include "waves/grid/resampling.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t most_modes = 2000;
constexpr double shift_sigmas = 4.5;
// Beyond each end of a coarse window, for the interpolation.
constexpr std::size_t spare_points = 8;

// Where the shifted middles lie that light this window, with the root of each one's probability.
std::vector<Pair> shifts_for(const Emitter& emitter, const Window& window) {
  if (emitter.shift == 0) return {{0, 1}};
  std::vector<Pair> all;
  const auto steps = static_cast<int>(shift_sigmas * emitter.shift / emitter.shift_step) + 1;
  for (int i = -steps; i <= steps; ++i) {
    const double shift = i * emitter.shift_step, share = shift / emitter.shift;
    if (std::abs(shift - window.centre) < emitter.reach + window.width / 2 || i == 0)
      all.push_back({shift, std::sqrt(std::exp(-share * share / 2) * emitter.shift_step /
                                      (std::sqrt(2 * std::numbers::pi) * emitter.shift))});
  }
  return all;
}

// The modes are smooth, so they are found on no more points than they need.
struct CoarseWindow {
  CoarseWindow(const Emission& emission, std::size_t fine, double wavelength)
      : window(emission.window) {
    const Emitter& emitter = emission.emitter;
    const double cells = 2 * emitter.space.within(window.span()).reach_from(emitter.front) *
                         window.width / wavelength;
    const std::size_t inner = std::isfinite(emitter.sharp_width)
                                  ? fine
                                  : std::min(static_cast<std::size_t>(2 * cells) + 24, fine);
    count = inner + 2 * spare_points;
    window.width *= static_cast<double>(count) / static_cast<double>(inner);
  }

  Window window;
  std::size_t count;
};

// `terms`, over their own window, stand in for an emitter's missing amplitude.
Lines ensemble_of(const Emitter& emitter, const CoarseWindow& coarse, const Lines& terms,
                  const Window& terms_window, double wavelength) {
  const auto& [window, count] = coarse;
  const std::vector<Pair> shifts = shifts_for(emitter, window);
  Lines made{shifts.size(), terms.terms, count,
             std::vector<Sample>(shifts.size() * terms.terms * count)};
  parallel_each(shifts.size(), [&](std::size_t member) {
    const auto [shift, weight] = shifts[member];
    Window moved = window;
    moved.centre -= shift;
    std::vector<Sample> own;
    if (!emitter.amplitude)
      own = Resampling(Resampling::Of::amplitude, terms_window, terms.points, moved,
                       count)(terms.samples);
    for (std::size_t i = 0; emitter.amplitude && i < count; ++i) {
      const double place = moved.place(i, count), cell = window.cell(count);
      own.emplace_back(
          std::abs(place) < emitter.reach ? emitter.amplitude(place, cell) * std::sqrt(cell) : 0);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Sample factor(
          weight * emitter.kept_at(window.place(i, count)) *
          phase_of(emitter.tilt_for_shift * shift * window.place(i, count), wavelength));
      for (std::size_t at = i; at < own.size(); at += count)
        made.samples[member * own.size() + at] = factor * own[at];
    }
  });
  return made;
}

// On the window's points, and with its wavefront taken out in place of the emitter's.
Lines refined(const Lines& lines, const Window& from, const Emission& emission, std::size_t count,
              double wavelength) {
  const Window& to = emission.window;
  Lines made{lines.members, lines.terms, count,
             Resampling(Resampling::Of::amplitude, from, lines.points, to, count)(lines.samples)};
  std::vector<Sample> factors;
  for (std::size_t i = 0; i < count; ++i)
    factors.emplace_back(phase_of(
        emission.emitter.front.path(to.place(i, count)) - to.path(to.place(i, count)), wavelength));
  for (std::size_t first = 0; first < made.samples.size(); first += count) {
    for (std::size_t i = 0; i < count; ++i) made.samples[first + i] *= factors[i];
  }
  return made;
}

[[noreturn]] void refuse_modes(std::size_t axis) {
  fail<DataError>(
      "the beam has over {} coherent modes along {}; narrow it with a slit, or trace rays",
      most_modes, "xz"[axis]);
}

}  // namespace

double Emitter::kept_at(double place) const {
  return fade(std::max(needed.low - place, place - needed.high), 0, fading);
}

Emitter Source::emitter(std::size_t axis, double position) const {
  if (!given_) return emitter_of(described_, wave_, axis, position);
  const Window& window = given_->windows[axis];
  return {.front = window,
          .space = PhaseSpace::around(
              window, wave_.wavelength() / (2 * window.cell(given_->factors[axis].points)))};
}

Factors Source::modes(const std::array<Emission, 2>& emissions, const Counts& counts) const {
  const double wavelength = wave_.wavelength();
  Factors made, terms;
  if (given_) {
    for (std::size_t axis = 0; axis < 2; ++axis)
      made[axis] = refined(given_->factors[axis], given_->windows[axis], emissions[axis],
                           counts[axis], wavelength);
    return made;
  }
  const std::array coarse{CoarseWindow(emissions[0], counts[0], wavelength),
                          CoarseWindow(emissions[1], counts[1], wavelength)};
  Windows of_terms;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Emitter& emitter = emissions[axis].emitter;
    const double farthest =
        coarse[axis].window.span().farthest_from({0, 0}) + shift_sigmas * emitter.shift;
    of_terms[axis].width = 2 * std::min(farthest, emitter.reach);
  }
  if (described_.undulator)
    terms =
        undulator_field(described_, wave_,
                        {emissions[0].emitter.position, emissions[1].emitter.position}, of_terms);
  std::array<Numbers, 2> coherences;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto& [window, count] = coarse[axis];
    double coherent_points = -1;
    for (std::size_t i = 0; i < count; ++i)
      coherent_points +=
          2 * std::pow(coherences[axis].emplace_back(emissions[axis].emitter.coherence(
                           static_cast<double>(i) * window.cell(count))),
                       2);
    // It takes about two modes for each length of coherence.
    if (2 * static_cast<double>(count) / coherent_points > most_modes) refuse_modes(axis);
    made[axis] =
        ensemble_of(emissions[axis].emitter, coarse[axis], terms[axis], of_terms[axis], wavelength);
  }
  for (std::size_t axis = 0; axis < 2; ++axis) {
    move_weights_to(axis, made);
    const Lines own = schell_modes(made[axis], coherences[axis], most_modes);
    if (own.members == 0) refuse_modes(axis);
    made[axis] = refined(own, coarse[axis].window, emissions[axis], counts[axis], wavelength);
  }
  return made;
}

}  // namespace beamcl::waves
