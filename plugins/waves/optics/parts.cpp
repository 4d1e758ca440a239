#include "waves/optics/parts.hpp"

namespace beamcl::waves {
namespace {

using namespace beamline;

bool surrounds(Aperture aperture, const Box& lit) {
  aperture.is_stop = false;
  return std::ranges::all_of(std::array{0, 1, 2, 3}, [&](int corner) {
    return aperture.passes({lit[0].at(corner & 1 ? 1 : -1), lit[1].at(corner & 2 ? 1 : -1)});
  });
}

Aperture strip_of(Aperture aperture, std::size_t axis) {
  aperture.low[1 - axis] = -HUGE_VAL;
  aperture.high[1 - axis] = HUGE_VAL;
  return aperture;
}

struct Parting {
  void add_blades(const Aperture& aperture, std::size_t axis) {
    Optic made = thin_optic(axis, wave.wavelength(), [=](const Pair& place, Pair cell) {
      if (axis != both_axes) cell[1 - axis] = 1;
      return Transmission{aperture.open_share(place, cell)};
    });
    // The plan needs no more than the opening, however narrow that is.
    made.follow = [](const Windows& arriving, const Pair& place) {
      return Optic::Passage{
          1, place, {arriving[0].direction(place[0]), arriving[1].direction(place[1])}};
    };
    made.has_sharp_border = true;
    made.has_inner_edge = aperture.is_stop || aperture.is_round;
    for (std::size_t own = 0; own < 2; ++own) {
      const Interval span{aperture.low[own], aperture.high[own]};
      if (aperture.is_stop) made.detail[own] = span.width() / 16;
      if (!aperture.is_stop) made.opening[own] = span;
    }
    parts.emplace_back(made);
  }

  void operator()(const Aperture& aperture) {
    if (!aperture.is_stop && surrounds(aperture, lit)) return;
    if (aperture.is_round) return add_blades(aperture, both_axes);
    std::vector<std::size_t> cut;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (!surrounds(strip_of(aperture, axis), lit)) cut.push_back(axis);
    }
    if (aperture.is_stop && cut.size() != 1) return add_blades(aperture, both_axes);
    for (const std::size_t axis : cut) add_blades(strip_of(aperture, axis), axis);
  }

  template <class Thickness>
  void add_material(const Material& material, std::size_t axis, const Pair& detail,
                    const Thickness& thickness) {
    const OpticalConstants constants = material.at(wave.kev);
    Optic made = thin_optic(axis, wave.wavelength(), [=](const Pair& place, const Pair& /*cell*/) {
      const double own = thickness(place);
      return Transmission{std::exp(-constants.attenuation * own / 2), -constants.delta * own};
    });
    made.detail = detail;
    parts.emplace_back(made);
  }

  void operator()(RefractiveLens own) {
    Lens& lens = own.lens;
    const double step = lens.figure_error.empty()
                            ? HUGE_VAL
                            : lens.aperture / static_cast<double>(lens.figure_error.size() - 1);
    const bool is_paraboloid = own.axes == Pair{1, 1} && !lens.is_circle,
               is_framed = own.is_framed || frames_lenses;
    if (is_paraboloid && (is_framed || std::isinf(lens.aperture) || surrounds(own.frame(), lit))) {
      // It is two crossed cylinders, whose ends get no light.
      lens.aperture = HUGE_VAL;
      for (std::size_t axis = 0; axis < 2; ++axis) {
        own.axes = {axis == 0 ? 1.0 : 0, axis == 1 ? 1.0 : 0};
        add_material(lens.material, axis, {step, step},
                     std::bind_front(&RefractiveLens::thickness_at, own));
        lens.web = 0;
      }
      return;
    }
    add_material(lens.material,
                 own.axes == Pair{1, 1} ? both_axes
                 : own.axes[0] > 0      ? 0
                                        : 1,
                 {step, step}, std::bind_front(&RefractiveLens::thickness_at, own));
    if (!is_framed || std::isinf(lens.aperture)) return;
    auto& follow = std::get<Optic>(parts.back()).follow;
    follow = [follow, frame = own.frame()](const Windows& arriving, const Pair& place) {
      return frame.passes(place) ? follow(arriving, place) : Optic::Passage{0};
    };
  }

  void operator()(const ThinObject& object) {
    const std::size_t count = object.thickness.size();
    if (count == 1) {
      parts.emplace_back(std::exp(-object.material.at(wave.kev).attenuation * object.thickness[0]));
      return;
    }
    add_material(object.material,
                 object.columns == 1       ? 1
                 : object.columns == count ? 0
                                           : both_axes,
                 {object.pixel, object.pixel},
                 [&object](const Pair& place) { return object.thickness_at(place); });
  }

  void operator()(const IdealLens& lens) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (lens.power[axis] != 0) parts.emplace_back(AlongAxis{axis, {.c = -lens.power[axis]}});
    }
  }

  void operator()(const ZonePlate& plate) {
    (*this)(Aperture::disc(plate.diameter, false));
    if (plate.stop_diameter > 0) (*this)(Aperture::disc(plate.stop_diameter, true));
    (*this)(IdealLens{{1 / plate.focal_length(wave.kev), 1 / plate.focal_length(wave.kev)}});
    parts.emplace_back(plate.efficiency(
        plate.material ? plate.material->at(wave.kev) : OpticalConstants(), wave.kev));
  }

  void add_surface() {
    const Surface& surface = *element.surface();
    const Optic optic = surface_optic(element, wave);
    const double half = surface.width / 2;
    if (optic.axis != both_axes) (*this)(strip_of({{-half, -half}, {half, half}}, 1 - optic.axis));
    parts.emplace_back(optic);
  }
  void operator()(const Mirror& /*mirror*/) { add_surface(); }
  void operator()(const Grating& /*grating*/) { add_surface(); }

  // The rocking curve is a mask in the far field, where places are angles times a metre.
  void operator()(const Crystal& crystal) {
    const std::size_t axis = crystal.surface.axis();
    Optic curve = thin_optic(
        axis, wave.wavelength(),
        [&crystal, axis, own = wave](const Pair& angles, const Pair& /*cell*/) {
          const double sine = std::sin(crystal.planes_angle - crystal.surface.turned(angles)[1]);
          return Transmission{
              crystal.reflectivity(sine, own.kev)[own.polarisation == axis ? 1 : 0]};
        });
    const double darwin_width =
        2 * std::abs(crystal.reflection.chi_h) /
        (std::sqrt(-crystal.asymmetry_factor()) * std::sin(2 * crystal.planes_angle));
    curve.detail[axis] = darwin_width / 40;
    curve.scatter[axis] = 4 * wave.wavelength() / darwin_width;
    parts.insert(parts.end(),
                 {AlongAxis{axis, {0, 1, -1, 0}}, curve, AlongAxis{axis, {0, -1, 1, 0}}});
    add_surface();
  }

  const Element& element;
  const Wave& wave;
  const Box& lit;
  bool frames_lenses = false;
  std::vector<Part> parts;
};

}  // namespace

std::vector<Part> parts_of(const Element& element, const Wave& wave, const Box& lit,
                           bool frames_lenses) {
  Parting parting{element, wave, lit, frames_lenses};
  std::visit(parting, element.kind);
  return parting.parts;
}

std::vector<Part> missing_frame(const Element& element, const Wave& wave, const Box& lit) {
  const auto* const own = std::get_if<RefractiveLens>(&element.kind);
  Parting parting{element, wave, lit};
  if (own && !own->is_framed && std::isfinite(own->lens.aperture)) parting(own->frame());
  return parting.parts;
}

}  // namespace beamcl::waves
