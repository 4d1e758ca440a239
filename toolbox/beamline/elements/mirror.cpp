#include "beamline/elements/mirror.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "beamline/named_files.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {
namespace {

// The foci are given by one over their distances, so a parabola has a 0.
void make_conic(Mirror& mirror, double before, double after, bool is_round) {
  const double sine = std::sin(mirror.surface.grazing_in),
               skew = (after - before) / (after + before);
  const double scale = (before + after) / (4 * sine);
  mirror.xx = is_round ? scale : 0;
  mirror.ss = scale * sine * sine;
  mirror.sh = scale * 2 * skew * sine * std::cos(mirror.surface.grazing_in);
  mirror.hh = scale * (1 - std::pow(skew * sine, 2));
}

// Gives what is wrong with it, if anything is.
std::string read_shape(Table& table, Mirror& mirror) {
  const std::string shape = table.choice("shape", {"plane", "ellipse", "parabola", "toroid"});
  if (shape == "plane") return "";
  const auto p = table.number("p", length, positive), q = table.number("q", length, positive);
  const double before = 1 / p.value_or(HUGE_VAL), after = 1 / q.value_or(HUGE_VAL),
               sine = std::sin(mirror.surface.grazing_in);
  if (shape == "toroid") {
    const auto along = table.number("radius", length),
               across = table.number("sagittal_radius", length);
    mirror.is_toroid = true;
    mirror.curvatures = {1 / along.value_or(HUGE_VAL), 1 / across.value_or(HUGE_VAL)};
    if (p || q) mirror.curvatures = {(before + after) * sine / 2, (before + after) / (2 * sine)};
    return (p || q) == (along || across) || along == 0.0 || across == 0.0
               ? "a toroid needs p and q, or else a radius or a sagittal_radius other than 0"
               : "";
  }
  make_conic(mirror, before, after, table.flag("focuses_both", false));
  if (shape == "ellipse")
    return p && q ? "" : "an ellipse needs p and q, the distances to its foci";
  return p.has_value() != q.has_value() ? ""
                                        : "a parabola needs either p, to collimate, or q, to focus";
}

double sag(double place, double curvature) {
  return curvature * place * place / (1 + std::sqrt(1 - std::pow(curvature * place, 2)));
}

// By Catmull and Rom's cubic, which goes straight on at the ends.
double height_between(const Numbers& heights, double share) {
  const auto last = static_cast<double>(heights.size() - 1);
  const double first = std::clamp(std::floor(share * last), 0.0, last - 1),
               t = share * last - first;
  const auto i = static_cast<std::size_t>(first);
  const double b = heights[i], c = heights[i + 1];
  const double a = i > 0 ? heights[i - 1] : 2 * b - c,
               d = i + 2 < heights.size() ? heights[i + 2] : 2 * c - b;
  return b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2;
}

}  // namespace

Mirror Mirror::read(Table& table, const Light& light) {
  Mirror made{Surface::read(table)};
  made.surface.grazing_in = made.surface.grazing_out =
      table.required("grazing_angle", Quantity::angle, {0, false});
  const std::string fault = read_shape(table, made);
  made.heights = listed_lengths(table, "heights");
  made.pitch_error = table.number("pitch_error", Quantity::angle).value_or(0);
  const MaterialKeys keys(table, "coating");
  if (keys.are_given())
    made.roughness = table.number("roughness", length, not_negative).value_or(0);
  table.finish();
  if (!fault.empty()) table.refuse("shape", fault);
  if (made.surface.grazing_in > 1.5)
    table.refuse("grazing_angle",
                 "the grazing angle counts from the surface; expected at most 1.5 rad");
  if (!made.heights.empty() && (made.heights.size() < 2 || std::isinf(made.surface.length)))
    table.refuse("heights", "heights need a length, and two or more values along it");
  if (keys.are_given()) made.coating = keys.material(table, light);
  return made;
}

double Mirror::measured_height(double along) const {
  return heights.empty() ? 0 : height_between(heights, along / surface.length + 0.5);
}

double Mirror::height(double across, double along) const {
  const double measured = pitch_error * along + measured_height(along);
  if (is_toroid) {
    const double trough = sag(across, curvatures[1]);
    return measured + trough + sag(along, curvatures[0] / (1 - curvatures[0] * trough));
  }
  const double linear = 1 - sh * along, constant = xx * across * across + ss * along * along;
  return measured + 2 * constant / (linear + std::sqrt(linear * linear - 4 * hh * constant));
}

// Fresnel's, with the factor of Nevot and Croce.
std::array<std::complex<double>, 2> Mirror::reflectivity(double sine,
                                                         const OpticalConstants& constants,
                                                         double kev) const {
  if (!coating) return {-1, -1};
  const double k = 2 * std::numbers::pi * kev / metre_kev;
  const auto squared =
      std::pow(std::complex(1 - constants.delta, constants.attenuation / (2 * k)), 2);
  const auto inside = std::sqrt(squared - 1.0 + sine * sine);
  const auto smooth = std::exp(-2 * std::pow(k * roughness, 2) * sine * inside);
  return {smooth * (sine - inside) / (sine + inside),
          smooth * (squared * sine - inside) / (squared * sine + inside)};
}

}  // namespace beamcl::beamline
