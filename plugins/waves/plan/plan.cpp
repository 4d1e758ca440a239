// Two polygons in each axis's phase space follow the light: a core, which rays and the first lobes
// of diffraction fill, and a halo with further lobes. Every window holds the halo.
#include "waves/plan/plan.hpp"

#include <bit>
#include <utility>

#include "base/text.hpp"
#include "waves/optics/parts.hpp"
#include "waves/plan/passage.hpp"

namespace beamcl::waves {
namespace {

// Points for each cell of phase space. Intensities and interpolation need over 2.
constexpr double oversampling = 2.5;
constexpr double window_margin = 1.04;
// A window is narrowed when the light fills less of it.
constexpr double least_filling = 0.6;
constexpr std::size_t fewest_points = 256;

// The first that fits is taken. An edge sends 1 / (pi^2 lobes) of the power beyond so many lobes.
struct Attempt {
  double lobes;
  // Leaves out the light that passes around lenses.
  bool frames_lenses;
  // The most points: of a line, and of the side of a square.
  double line, side;
  // Also holds the fringes that a screen of a given width can show.
  bool resolves_screen = false;
};
constexpr std::array attempts{
    Attempt{100, false, 65536, 256, true}, Attempt{45, false, 65536, 512, true},
    Attempt{16, false, 65536, 1024, true}, Attempt{100, false, 2048, 256},
    Attempt{45, false, 8192, 512},         Attempt{16, false, 32768, 1024},
    Attempt{45, true, 8192, 1024},         Attempt{16, true, 65536, 2048},
    Attempt{8, true, 65536, 4096}};

constexpr Attempt rough_attempt{16};

Window window_over(const Interval& places) {
  return {places.at(0), window_margin * places.width()};
}

// The part of the source that is followed, as in an Emitter.
struct Selection {
  Pair positions{NAN, NAN};
  Box needed{everywhere, everywhere};
  Pair fading{};
};

class Planner {
 public:
  Planner(const Source& source, const Attempt& attempt, const Selection& selection)
      : source_(source),
        attempt_(attempt),
        selection_(selection),
        wavelength_(source.wave().wavelength()) {}

  Plan through(const beamline::Beamline& beamline) {
    for (const beamline::Element& element : beamline.elements) {
      line_ = element.line;
      go_to(element.position);
      for (std::size_t axis = 0; axis < 2 && attempt_.resolves_screen; ++axis) {
        const double width = beamline.screen_width[axis],
                     bins = static_cast<double>(beamline.screen_bins());
        if (width > 0 && beamline.screen > position_)
          fringe_angles_[axis] =
              std::min(width / (beamline.screen - position_), wavelength_ * bins / (2 * width));
      }
      if (attempt_.frames_lenses) add(missing_frame(element, source_.wave(), lit()), true);
      if (!plan_.dark_line)
        add(parts_of(element, source_.wave(), lit(), attempt_.frames_lenses), false);
      if (plan_.dark_line) return plan_;
    }
    plan_.last_drifts = plan_.stages.size();
    go_to(beamline.screen);
    for (std::size_t axis = 0; axis < 2; ++axis) plan_.screen[axis] = arrive(axis, lit()[axis]);
    return plan_;
  }

 private:
  struct Beam {
    BeamSpace now;
    // The source is moved along until something acts on it.
    bool is_emitted = false;
    // The last window, the halo there, and the way from there to here.
    std::optional<Window> window;
    PhaseSpace in_window;
    RayMatrix way;
  };

  Box lit() const { return {beams_[0].now.halo.places(), beams_[1].now.halo.places()}; }

  void advance(std::size_t axis, const RayMatrix& way) {
    Beam& beam = beams_[axis];
    beam.now = {beam.now.core.through(way), beam.now.halo.through(way)};
    beam.way = way.after(beam.way);
  }

  void select(std::size_t axis, Emitter& emitter) const {
    emitter.needed = selection_.needed[axis];
    emitter.fading = selection_.fading[axis];
    emitter.space = emitter.space.within(
        {emitter.needed.low - emitter.fading, emitter.needed.high + emitter.fading});
    if (emitter.fading > 0)
      emitter.space = emitter.space.scattered_by(2 * wavelength_ / emitter.fading);
  }

  void go_to(double position) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      double from = position_;
      if (!beams_[axis].is_emitted) {
        Emitter emitter = source_.emitter(axis, position);
        if (emitter.position == selection_.positions[axis]) select(axis, emitter);
        const PhaseSpace halo =
            emitter.space.scattered_by(attempt_.lobes * wavelength_ / emitter.sharp_width);
        beams_[axis] = {.now = {emitter.space, halo}, .in_window = halo};
        plan_.emissions[axis].emitter = emitter;
        from = emitter.position;
      }
      advance(axis, {.b = position - from});
    }
    position_ = position;
  }

  void require(std::size_t axis, const PhaseSpace& space, const Window& window, double share = 1) {
    const double points =
        share * oversampling * 2 * space.reach_from(window) * std::abs(window.width) / wavelength_;
    if (points > plan_.needed[axis])
      std::tie(plan_.needed[axis], plan_.finest_lines[axis]) = std::pair(points, line_);
  }

  Window settle(std::size_t axis, const PhaseSpace& space, const Window& where) {
    const Window window = space.fitted(where);
    require(axis, space, window);
    beams_[axis].window = window;
    beams_[axis].in_window = space;
    return window;
  }

  // Brings the samples to this plane, where only these places matter.
  Window arrive(std::size_t axis, const Interval& places) {
    Beam& beam = beams_[axis];
    beam.is_emitted = true;
    const RayMatrix way = std::exchange(beam.way, {});
    if (!beam.window) {
      const PhaseSpace emitted =
          way == RayMatrix() ? beam.in_window.within(places) : beam.in_window;
      plan_.emissions[axis].window = settle(axis, emitted, window_over(emitted.places()));
    }
    const Window from = beam.window.value();
    if (way == RayMatrix()) return from;
    const double centre = way({from.centre, from.tilt})[0], scale = way.a + way.b * from.curvature;
    const double reach = beam.now.halo.places().farthest_from({centre, centre});
    const double width = std::max(std::abs(scale * from.width), way.b == 0 ? 0 : 2.04 * reach);
    const Window where{centre, std::copysign(width, scale * from.width)};
    Window chirped = from;
    chirped.curvature += added_curvature(way, from, where);
    require(axis, beam.in_window, chirped, 0.5);
    const Window to = settle(axis, beam.now.halo, where);
    plan_.stages.push_back({axis, line_, true, [=, wavelength = wavelength_](const Counts& counts) {
                              return drift_between(axis, way, from, to, counts[axis], wavelength);
                            }});
    return to;
  }

  Window narrowed(std::size_t axis, const Window& from, const Interval& places) {
    if (places.width() > least_filling * std::abs(from.width)) return from;
    const Window to = settle(axis, beams_[axis].now.halo.within(places), window_over(places));
    plan_.stages.push_back(
        {axis, line_, false, [=, wavelength = wavelength_](const Counts& counts) {
           return zoom_between(axis, from, to, counts[axis], wavelength);
         }});
    return to;
  }

  void add(const Optic& optic, bool is_lossless) {
    const auto passed =
        pass(optic, {beams_[0].now, beams_[1].now}, {attempt_.lobes, fringe_angles_, wavelength_});
    if (!passed) {
      plan_.dark_line = line_;
      return;
    }
    Windows from, to;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (!optic.acts_along(axis)) continue;
      // What a frame takes can only be measured in a window that holds it.
      const Interval places = is_lossless ? lit()[axis] : passed->used[axis];
      from[axis] = arrive(axis, places);
      if (!optic.moves_light) from[axis] = narrowed(axis, from[axis], places);
      const BeamSpace& after = beams_[axis].now = passed->after[axis];
      to[axis] = settle(axis, after.halo,
                        optic.moves_light ? window_over(after.halo.places()) : from[axis]);
    }
    if (is_lossless) plan_.framed_lines.insert(line_);
    if (optic.axis == both_axes && !plan_.first_2d) plan_.first_2d = plan_.stages.size();
    plan_.stages.push_back(
        {optic.axis, line_, is_lossless,
         [=, mask = optic.mask](const Counts& counts) { return mask(from, to, counts); }});
  }

  void add(const std::vector<Part>& parts, bool is_lossless) {
    for (const Part& part : parts) {
      if (plan_.dark_line) return;
      if (const auto* const share = std::get_if<double>(&part)) plan_.share *= *share;
      if (const auto* const optic = std::get_if<Optic>(&part)) add(*optic, is_lossless);
      if (const auto* const along = std::get_if<AlongAxis>(&part)) {
        beams_[along->axis].is_emitted = true;
        advance(along->axis, along->way);
      }
    }
  }

  const Source& source_;
  Attempt attempt_;
  Selection selection_;
  double wavelength_;
  std::array<Beam, 2> beams_;
  Pair fringe_angles_{};
  double position_ = 0;
  std::size_t line_ = 0;
  Plan plan_;
};

// The ends of the source that no screen sees would cost most of its modes. They are found by
// bisection.
Selection needed_light(const beamline::Beamline& beamline, const Source& source) {
  const Plan whole = Planner(source, rough_attempt, {}).through(beamline);
  Selection found;
  for (std::size_t axis = 0; axis < 2 && !whole.dark_line && !source.needs_2d(); ++axis) {
    const auto& [emitter, window] = whole.emissions[axis];
    const Interval span = emitter.space.within(window.span()).places();
    Pair ends{span.low, span.high};
    for (double& end : ends) {
      const double edge = end;
      const auto is_dark_up_to = [&](double place) {
        Selection tried;
        tried.positions[axis] = emitter.position;
        tried.needed[axis] = {std::min(edge, place), std::max(edge, place)};
        return Planner(source, rough_attempt, tried).through(beamline).dark_line.has_value();
      };
      double lit = span.low + span.high - edge;
      if (!is_dark_up_to(std::lerp(edge, lit, 0.15))) continue;
      for (int i = 0; i < 9; ++i) (is_dark_up_to((end + lit) / 2) ? end : lit) = (end + lit) / 2;
    }
    const double zone =
        std::sqrt(source.wave().wavelength() * std::abs(beamline.screen - emitter.position));
    const double fading = std::max(0.1 * (ends[1] - ends[0]), 4 * zone);
    if (ends[1] <= ends[0] || ends[1] - ends[0] + 2 * fading > span.width()) continue;
    found.positions[axis] = emitter.position;
    found.needed[axis] = {ends[0], ends[1]};
    found.fading[axis] = fading;
  }
  return found;
}

std::size_t power_of_two_for(double points) {
  return std::bit_ceil(static_cast<std::size_t>(std::clamp<double>(points, fewest_points, 1e15)));
}

// Halves the longer axis until it fits.
Counts limited(Counts counts, bool is_2d, const Attempt& attempt) {
  for (;; *std::ranges::max_element(counts) /= 2) {
    const double area = static_cast<double>(counts[0]) * static_cast<double>(counts[1]);
    if (static_cast<double>(std::ranges::max(counts)) <= attempt.line &&
        (!is_2d || area <= attempt.side * attempt.side))
      return counts;
  }
}

}  // namespace

Plan Plan::make(const beamline::Beamline& beamline, const Source& source,
                const GridChoice& choice) {
  Plan plan;
  const Selection selection = needed_light(beamline, source);
  Pair for_screen{};
  for (const Attempt& attempt : attempts) {
    if (attempt.resolves_screen && beamline.screen_width == Pair{}) continue;
    plan = Planner(source, attempt, selection).through(beamline);
    if (plan.dark_line) return plan;
    if (attempt.resolves_screen) for_screen = plan.needed;
    plan.needed_for_screen = for_screen;
    if (source.needs_2d()) plan.first_2d = plan.first_2d.value_or(plan.last_drifts);
    if (choice.is_2d) plan.first_2d = 0;
    const Counts wanted{power_of_two_for(plan.needed[0]), power_of_two_for(plan.needed[1])};
    plan.counts =
        choice.points[0] > 0 ? choice.points : limited(wanted, plan.first_2d.has_value(), attempt);
    if (plan.needed[0] <= static_cast<double>(plan.counts[0]) &&
        plan.needed[1] <= static_cast<double>(plan.counts[1]))
      return plan;
  }
  for (std::size_t axis = 0; axis < 2 && choice.points[0] == 0; ++axis) {
    if (plan.needed[axis] > oversampling * static_cast<double>(plan.counts[axis]))
      fail<DataError>(
          "the element on line {} needs a grid of {:.0f} x {:.0f} points, since the beam there is "
          "far from a "
          "spherical wave; narrow the beam, or trace rays",
          plan.finest_lines[axis], plan.needed[0], plan.needed[1]);
  }
  return plan;
}

}  // namespace beamcl::waves
