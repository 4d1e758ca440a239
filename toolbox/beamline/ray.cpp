// Plain vectors in each element's own frame, in double precision.
#include "beamline/ray.hpp"

#include <algorithm>

namespace beamcl::beamline {
namespace {

double forward_of(const Ray& ray) {
  return std::sqrt(1 - ray.direction[0] * ray.direction[0] - ray.direction[1] * ray.direction[1]);
}

template <class Height>
Pair gradient_of(const Height& height, const Pair& at, double step) {
  return {(height({at[0] + step, at[1]}) - height({at[0] - step, at[1]})) / (2 * step),
          (height({at[0], at[1] + step}) - height({at[0], at[1] - step})) / (2 * step)};
}

// One ray at one element.
struct Meeting {
  // Across, along, and out of a surface.
  using Vector = std::array<double, 3>;

  void dim(double amplitude) const {
    ray.field = {amplitude * ray.field[0], amplitude * ray.field[1]};
  }

  void focus(const Pair& power) const {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      ray.direction[axis] -= power[axis] * ray.place[axis];
      ray.path -= power[axis] * ray.place[axis] * ray.place[axis] / 2;
    }
  }

  template <class Thin>
  void refract(const Thin& thin, double step) const {
    const double thickness = thin.thickness_at(ray.place);
    const Pair slopes =
        gradient_of([&](const Pair& at) { return thin.thickness_at(at); }, ray.place, step);
    for (std::size_t axis = 0; axis < 2; ++axis)
      ray.direction[axis] -= constants.delta * slopes[axis];
    ray.path -= constants.delta * thickness;
    dim(std::exp(-constants.attenuation * thickness / 2));
  }

  // `bounce` takes the point and the direction, changes that, and gives the reflectivities.
  template <class Height, class Bounce>
  void reflect(const Surface& surface, const Height& height, const Bounce& bounce) const {
    const auto into = std::polar(1.0, -surface.grazing_in),
               out_of = std::polar(1.0, -surface.grazing_out);
    const Pair place = surface.turned(ray.place), direction = surface.turned(ray.direction);
    const auto start = std::complex(0.0, place[1]) * into,
               heading = std::complex(forward_of(ray), direction[1]) * into;
    Vector way{direction[0], heading.real(), heading.imag()};
    const auto point = [&](double t) {
      return Vector{place[0] + t * way[0], start.real() + t * way[1], start.imag() + t * way[2]};
    };
    const auto gap = [&](double t) { return point(t)[2] - height({point(t)[0], point(t)[1]}); };
    double t = std::clamp(-start.imag() / way[2], -surface.length / 2, surface.length / 2);
    double change = 1;
    for (int i = 0; i < 30 && std::abs(change) > 1e-13; ++i)
      t -= change = 2e-6 * gap(t) / (gap(t + 1e-6) - gap(t - 1e-6));
    const Vector hit = point(t);
    if (!(std::abs(gap(t)) < 1e-12 && gap(t + 1e-6) < gap(t) &&
          2 * std::abs(hit[0]) <= surface.width && 2 * std::abs(hit[1]) <= surface.length))
      return dim(0);
    const auto reflectivity = bounce(hit, way);
    const auto end = std::complex(hit[1], hit[2]) * out_of,
               leaving = std::complex(way[1], way[2]) * out_of;
    const double back = -end.real() / leaving.real();
    ray.place = surface.turned_back({hit[0] + back * way[0], end.imag() + back * leaving.imag()});
    ray.direction = surface.turned_back({way[0], leaving.imag()});
    ray.path += t + back;
    ray.footprint = {hit[0], hit[1]};
    ray.field = {ray.field[0] * reflectivity.at(1 - surface.axis()),
                 ray.field[1] * reflectivity.at(surface.axis())};
  }

  // The planes of a crystal that is cut at an angle rule its surface.
  void diffract(const Surface& surface, const Pair& variation, const Vector& hit,
                Vector& way) const {
    const double kick = (std::cos(surface.grazing_out) - std::cos(surface.grazing_in)) *
                        (1 + surface.detuning) / (1 + ray.detuning),
                 w = hit[1];
    way[1] += kick * (1 + variation[0] * w + variation[1] * w * w);
    way[2] = std::sqrt(1 - way[0] * way[0] - way[1] * way[1]);
    ray.path += kick * (w + variation[0] * w * w / 2 + variation[1] * w * w * w / 3);
  }

  static double flat(const Pair& /*at*/) { return 0; }

  void operator()(const Aperture& aperture) const { dim(aperture.passes(ray.place) ? 1 : 0); }
  void operator()(const RefractiveLens& lens) const { refract(lens, 1e-11); }
  void operator()(const ThinObject& object) const { refract(object, 1e-6 * object.pixel); }
  void operator()(const IdealLens& lens) const { focus(lens.power); }

  void operator()(const ZonePlate& plate) const {
    const double diameter = 2 * std::hypot(ray.place[0], ray.place[1]);
    dim(diameter <= plate.diameter && diameter >= plate.stop_diameter
            ? std::sqrt(plate.efficiency(constants, kev))
            : 0);
    focus({1 / plate.focal_length(kev), 1 / plate.focal_length(kev)});
  }

  void operator()(const Mirror& mirror) const {
    const auto height = [&](const Pair& at) { return mirror.height(at[0], at[1]); };
    reflect(mirror.surface, height, [&](const Vector& hit, Vector& way) {
      const Pair slopes = gradient_of(height, {hit[0], hit[1]}, 1e-7);
      const double norm = std::hypot(slopes[0], slopes[1], 1.0),
                   sine = (way[0] * slopes[0] + way[1] * slopes[1] - way[2]) / norm;
      way = {way[0] - 2 * sine * slopes[0] / norm, way[1] - 2 * sine * slopes[1] / norm,
             way[2] + 2 * sine / norm};
      return mirror.reflectivity(sine, constants, kev);
    });
  }

  void operator()(const Grating& grating) const {
    reflect(grating.surface, flat, [&](const Vector& hit, Vector& way) {
      diffract(grating.surface, grating.variation, hit, way);
      return std::array{std::sqrt(grating.efficiency), std::sqrt(grating.efficiency)};
    });
  }

  void operator()(const Crystal& crystal) const {
    const double sine = std::sin(crystal.planes_angle) * forward_of(ray) -
                        std::cos(crystal.planes_angle) * crystal.surface.turned(ray.direction)[1];
    reflect(crystal.surface, flat, [&](const Vector& hit, Vector& way) {
      diffract(crystal.surface, {}, hit, way);
      return crystal.reflectivity(sine, kev);
    });
  }

  Ray& ray;
  OpticalConstants constants;
  double kev;
};

}  // namespace

void drift(Ray& ray, double distance) {
  const double forward = forward_of(ray);
  for (std::size_t axis = 0; axis < 2; ++axis)
    ray.place[axis] += distance * ray.direction[axis] / forward;
  ray.path += distance * std::pow(std::hypot(ray.direction[0], ray.direction[1]), 2) /
              (forward * (1 + forward));
}

void pass_element(Ray& ray, const Element& element, const OpticalConstants& constants, double kev) {
  std::visit(Meeting{ray, constants, kev}, element.kind);
}

}  // namespace beamcl::beamline
