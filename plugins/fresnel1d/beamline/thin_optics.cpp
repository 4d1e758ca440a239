// The elements of whole beamlines, along one axis.
#include "fresnel1d/beamline/thin_optics.hpp"

#include <numbers>

#include "beamline/beamline.hpp"
#include "physics/constants.hpp"

namespace beamcl::fresnel1d {
namespace {

using beamline::Sheet;
using beamline::Table;
using beamline::ThinOptic;

// Of its focal length. A thin screen then misjudges the focus's width by about 2%.
constexpr double longest_mirror = 0.3;

ThinOptic::Amplitude constant(double amplitude) {
  return [=](double /*x*/) { return amplitude; };
}

std::complex<double> delayed(double amplitude, double path, double kev) {
  return std::polar(amplitude, 2 * std::numbers::pi * path * kev / metre_kev);
}

double rms_slope(const Numbers& values, double step) {
  double sum = 0;
  for (std::size_t i = 1; i < values.size(); ++i)
    sum += std::pow((values[i] - values[i - 1]) / step, 2) / static_cast<double>(values.size() - 1);
  return std::sqrt(sum);
}

void require_one_axis(const Table& table, bool is_so) {
  if (!is_so)
    table.refuse(
        "",
        "fresnel1d has one axis, and this element differs between x and z; beamcl waves has both");
}

ThinOptic stop_of(Table& table) {
  const auto own = beamline::Aperture::read(table, true);
  require_one_axis(table, !own.is_round && own.low[0] == own.low[1] && own.high[0] == own.high[1]);
  const auto reach = [](double edge) { return std::isfinite(edge) ? std::abs(edge) : 0; };
  return {.amplitude = [](double /*kev*/) { return constant(1); },
          .stop = {own.low[0], own.high[0]},
          .reach = std::max(reach(own.low[0]), reach(own.high[0]))};
}

ThinOptic ideal_lens_of(Table& table) {
  const auto own = beamline::IdealLens::read(table);
  require_one_axis(table, own.power[0] == own.power[1]);
  return {[](double /*kev*/) { return constant(1); }, [=](double /*kev*/) { return own.power[0]; }};
}

ThinOptic object_of(Table& table, const beamline::Light& light) {
  const auto own =
      std::make_shared<const beamline::ThinObject>(beamline::ThinObject::read(table, light));
  const std::size_t count = own->thickness.size();
  require_one_axis(
      table, (own->columns == 1 || own->columns == count) && own->offset[0] == own->offset[1]);
  ThinOptic made{[=](double kev) {
    return [=, constants = own->material.at(kev)](double x) {
      const double thickness = own->thickness_at({x, x});
      return delayed(std::exp(-constants.attenuation * thickness / 2), -constants.delta * thickness,
                     kev);
    };
  }};
  if (count == 1) return made;
  made.reach = std::abs(own->offset[0]) + own->pixel * static_cast<double>(count) / 2;
  made.detail = own->pixel;
  made.scatter = own->material.at(std::ranges::min(light.energies)).delta *
                 rms_slope(own->thickness, own->pixel);
  return made;
}

ThinOptic zone_plate_of(Table& table, const beamline::Light& light, Sheet& sheet) {
  const auto own = beamline::ZonePlate::read(table, light);
  sheet.low = -(sheet.high = own.diameter / 2);
  return {[=](double kev) {
            return constant(std::sqrt(
                own.efficiency(own.material ? own.material->at(kev) : OpticalConstants(), kev)));
          },
          [=](double kev) { return 1 / own.focal_length(kev); },
          {-own.stop_diameter / 2, own.stop_diameter / 2}};
}

// Unfolded, so x rises toward its far end, before it and after it.
ThinOptic mirror_of(Table& table, const beamline::Light& light, Sheet& sheet) {
  const auto own = std::make_shared<const beamline::Mirror>(beamline::Mirror::read(table, light));
  const double sine = std::sin(own->surface.grazing_in), length = own->surface.length,
               power = (own->is_toroid ? 2 * own->curvatures[0] : 4 * own->ss) /
                       std::sin(own->surface.grazing_in + own->pitch_error);
  if (std::isfinite(length) && length * std::abs(power) > longest_mirror)
    table.refuse("length",
                 "fresnel1d takes a mirror as a thin screen, and this one is too long for its "
                 "focal length; use beamcl waves");
  sheet.low = -(sheet.high = length * sine / 2);
  ThinOptic made{[=](double kev) {
                   const double kept = std::abs(own->reflectivity(
                       sine, own->coating ? own->coating->at(kev) : OpticalConstants(), kev)[0]);
                   return [=](double x) {
                     return delayed(
                         kept, -2 * (own->pitch_error * x + sine * own->measured_height(x / sine)),
                         kev);
                   };
                 },
                 [=](double /*kev*/) { return power; }};
  made.scatter = std::abs(own->pitch_error);
  const double skew = own->ss == 0 ? 0 : own->sh / own->ss * std::tan(own->surface.grazing_in) / 2;
  made.design_curvature = power * (1 - skew) / 2;
  made.coma = power / (2 * sine);
  if (own->heights.empty()) return made;
  const double step = length / static_cast<double>(own->heights.size() - 1);
  made.detail = step * sine;
  made.scatter += 2 * rms_slope(own->heights, step);
  return made;
}

}  // namespace

void read_thin_optic(Table& table, const std::string& type, const beamline::Light& light,
                     Sheet& sheet) {
  ThinOptic made;
  if (type == "stop") made = stop_of(table);
  if (type == "ideal-lens") made = ideal_lens_of(table);
  if (type == "filter" || type == "object") made = object_of(table, light);
  if (type == "zone-plate") made = zone_plate_of(table, light, sheet);
  if (type == "mirror") made = mirror_of(table, light, sheet);
  if (!made.amplitude)
    table.refuse("type", "fresnel1d cannot model a " + type + "; use beamcl waves or beamcl trace");
  sheet.optic = std::make_shared<const ThinOptic>(made);
}

}  // namespace beamcl::fresnel1d
