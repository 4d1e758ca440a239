// Rays that follow the arriving wavefront are traced to the surface, and back to the plane through
// its middle. They carry the field there, so a long mirror has its true aperture and aberrations.
#include "base/parallel.hpp"
#include "beamline/ray.hpp"
#include "waves/grid/resampling.hpp"
#include "waves/optics/optic.hpp"

namespace beamcl::waves {
namespace {

// Rays are traced to a lattice of this side, and cubics join them.
constexpr std::size_t lattice_side = 48;
constexpr std::size_t lattice_taps = 4;

// The drifts are paraxial, so their parabolic wavefronts stand for these spheres.
struct Sphere {
  Sphere(const Windows& windows, const Pair& place) {
    const Pair arm{place[0] - windows[0].centre, place[1] - windows[1].centre};
    const double secant =
        std::hypot(1.0, windows[0].curvature * arm[0], windows[1].curvature * arm[1]);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      direction[axis] = windows[axis].tilt + windows[axis].curvature * arm[axis] / secant;
      path += arm[axis] * (windows[axis].tilt + windows[axis].curvature * arm[axis] / (1 + secant));
    }
  }

  Pair direction{};
  double path = 0;
};

// What is smooth enough to interpolate. It is NaN where no ray arrives.
enum Mapped {
  from_x,
  from_z,
  across,
  along,
  path_change,
  height_factor,
  gain_real,
  gain_imaginary,
  mapped_count
};
using Node = std::array<double, mapped_count>;

class Reflection {
 public:
  Reflection(const beamline::Element& element, const Wave& wave)
      : surface_(*element.surface()), bare_(element), wave_(wave), axis_(surface_.axis()) {
    beamline::Surface unbounded = surface_;
    unbounded.length = unbounded.width = HUGE_VAL;
    if (auto* const mirror = std::get_if<beamline::Mirror>(&bare_.kind)) {
      measured_ = *mirror;
      mirror->heights.clear();
      mirror->surface = unbounded;
      if (mirror->is_toroid ? mirror->curvatures[1] != 0 : mirror->xx != 0) axis_ = both_axes;
      if (mirror->coating) constants_ = mirror->coating->at(wave.kev);
    } else if (auto* const grating = std::get_if<beamline::Grating>(&bare_.kind)) {
      grating->surface = unbounded;
    } else {
      bare_.kind = beamline::Grating{unbounded, {}, 1};
    }
  }

  std::size_t axis() const { return axis_; }

  Optic::Passage follow(const Windows& arriving, const Pair& place) const {
    const beamline::Ray ray = traced(arriving, place);
    const bool hits = 2 * std::abs(ray.footprint[0]) <= surface_.width &&
                      2 * std::abs(ray.footprint[1]) <= surface_.length;
    const auto slopes = jacobian(arriving, place, ray);
    return {hits && std::isfinite(slopes[0][0] + slopes[1][1]) ? ray.power() : 0,
            ray.place,
            ray.direction,
            {slopes[0][0], slopes[1][1]}};
  }

  Mask mask(const Windows& from, const Windows& to, const Counts& counts) const {
    const Counts sides{axis_ == 1 ? 1 : lattice_side, axis_ == 0 ? 1 : lattice_side};
    std::vector<Node> nodes(sides[0] * sides[1]);
    for_each_point(axis_, to, sides,
                   [&](std::size_t index, const Pair& place, const Counts& /*point*/) {
                     nodes[index] = node_at(from, to, place);
                   });
    std::array<std::vector<Stencil>, 2> stencils;
    for (std::size_t own = 0; own < 2; ++own) {
      for (std::size_t i = 0; i < counts[own]; ++i)
        stencils[own].push_back(
            sides[own] == 1
                ? Stencil{0, {1}}
                : Stencil::within(to[own].index(to[own].place(i, counts[own]), sides[own]),
                                  lattice_taps, sides[own]));
    }
    Mask made{axis_, std::vector<Complex>(points_along(axis_, counts))};
    made.origins.resize(made.factors.size());
    const double cell_along =
        to[surface_.axis()].cell(counts[surface_.axis()]) / std::sin(surface_.grazing_out);
    const Pair cell{
        axis_ == both_axes ? to[1 - surface_.axis()].cell(counts[1 - surface_.axis()]) : 1e-12,
        cell_along};
    const beamline::Aperture limits{{-surface_.width / 2, -surface_.length / 2},
                                    {surface_.width / 2, surface_.length / 2}};
    for_each_point(
        axis_, to, counts, [&](std::size_t index, const Pair& /*place*/, const Counts& point) {
          const Node own = between(nodes, sides[0], stencils[0][point[0]], stencils[1][point[1]]);
          const double open =
              std::isnan(own[gain_real]) ? 0 : limits.open_share({own[across], own[along]}, cell);
          if (open == 0) return;
          const double height = measured_ ? measured_->measured_height(own[along]) : 0;
          made.factors[index] =
              open * Complex(own[gain_real], own[gain_imaginary]) *
              phase_of(own[path_change] + own[height_factor] * height, wave_.wavelength());
          for (std::size_t i = 0; i < 2; ++i) {
            const std::size_t one = axis_ == both_axes ? i : axis_;
            made.origins[index][i] =
                static_cast<float>(from[one].index(own[from_x + one], counts[one]));
          }
        });
    return made;
  }

 private:
  static Node between(const std::vector<Node>& nodes, std::size_t columns, const Stencil& in_x,
                      const Stencil& in_z) {
    Node sum{};
    for (std::size_t row = 0; row < in_z.weights.size(); ++row) {
      for (std::size_t column = 0; column < in_x.weights.size(); ++column) {
        const Node& node = nodes[(in_z.first + row) * columns + in_x.first + column];
        for (std::size_t i = 0; i < sum.size(); ++i)
          sum[i] += in_z.weights[row] * in_x.weights[column] * node[i];
      }
    }
    return sum;
  }

  Sphere sphere(Windows windows, const Pair& place) const {
    if (axis_ != both_axes) windows[1 - axis_] = {};
    return {windows, place};
  }

  // Its place is NaN if it misses even the unbounded surface.
  beamline::Ray traced(const Windows& arriving, const Pair& place) const {
    const Sphere front = sphere(arriving, place);
    beamline::Ray ray{.place = place,
                      .direction = front.direction,
                      .detuning = wave_.detuning,
                      .path = front.path};
    ray.field[wave_.polarisation] = 1;
    pass_element(ray, bare_, constants_, wave_.kev);
    if (!(ray.power() > 0)) ray.place = {NAN, NAN};
    return ray;
  }

  // How the place that a ray leaves changes with x, and with z.
  std::array<Pair, 2> jacobian(const Windows& arriving, const Pair& place,
                               const beamline::Ray& ray) const {
    constexpr double nudge = 1e-8;
    std::array<Pair, 2> slopes{{{1, 0}, {0, 1}}};
    for (std::size_t own = 0; own < 2; ++own) {
      if (axis_ == 1 - own) continue;
      Pair moved = place;
      moved[own] += nudge;
      moved = traced(arriving, moved).place;
      slopes[own] = {(moved[0] - ray.place[0]) / nudge, (moved[1] - ray.place[1]) / nudge};
    }
    return slopes;
  }

  // Newton's method finds the ray that leaves at the target.
  Node node_at(const Windows& from, const Windows& to, const Pair& target) const {
    Pair place{axis_ == 1 ? 0 : from[0].centre, axis_ == 0 ? 0 : from[1].centre};
    for (int i = 0; i < 20; ++i) {
      const beamline::Ray ray = traced(from, place);
      const auto [by_x, by_z] = jacobian(from, place, ray);
      const Pair miss{ray.place[0] - target[0], ray.place[1] - target[1]};
      const double area = by_x[0] * by_z[1] - by_x[1] * by_z[0];
      // The rays' own rounding may keep it from coming closer.
      if (std::hypot(miss[0], miss[1]) < (i < 10 ? 1e-8 : 1e-4) * to[surface_.axis()].width) {
        double growth = 1 / area;
        for (std::size_t own = 0; own < 2; ++own)
          growth *= axis_ == 1 - own ? 1 : to[own].width / from[own].width;
        const Complex gain = ray.field[wave_.polarisation] * std::sqrt(std::abs(growth));
        const double steeper =
            surface_.turned(ray.direction)[1] - surface_.turned(sphere(from, place).direction)[1];
        return {place[0],
                place[1],
                ray.footprint[0],
                ray.footprint[1],
                ray.path - sphere(to, ray.place).path,
                -2 * std::sin(surface_.grazing_in + steeper / 2),
                gain.real(),
                gain.imag()};
      }
      place[0] -= (by_z[1] * miss[0] - by_z[0] * miss[1]) / area;
      place[1] -= (by_x[0] * miss[1] - by_x[1] * miss[0]) / area;
    }
    Node none;
    none.fill(NAN);
    return none;
  }

  beamline::Surface surface_;
  // Unbounded, and without its measured heights, which only shift the phase.
  beamline::Element bare_;
  std::optional<beamline::Mirror> measured_;
  Wave wave_;
  OpticalConstants constants_;
  std::size_t axis_;
};

}  // namespace

Optic surface_optic(const beamline::Element& element, const Wave& wave) {
  const auto reflection = std::make_shared<const Reflection>(element, wave);
  Optic made{reflection->axis(), std::bind_front(&Reflection::follow, reflection),
             std::bind_front(&Reflection::mask, reflection)};
  made.has_sharp_border = made.moves_light = true;
  const beamline::Surface& surface = *element.surface();
  const std::size_t own = surface.axis();
  // With room for its curvature, and for rays that come at an angle.
  made.opening[own] = {-3 * surface.length * std::sin(surface.grazing_in),
                       3 * surface.length * std::sin(surface.grazing_in)};
  made.opening[1 - own] = {-surface.width, surface.width};
  const auto* const mirror = std::get_if<beamline::Mirror>(&element.kind);
  for (std::size_t i = 1; mirror && i < mirror->heights.size(); ++i) {
    const double step = surface.length / static_cast<double>(mirror->heights.size() - 1);
    made.detail[own] = step * std::sin(surface.grazing_in);
    made.scatter[own] = std::max(made.scatter[own],
                                 2 * std::abs(mirror->heights[i] - mirror->heights[i - 1]) / step);
  }
  return made;
}

}  // namespace beamcl::waves
