// Settings and rays, checked. Lengths are in cm, as in Shadow3's formula.
#pragma once

#include "fresnel2d/rays.hpp"
#include "plugin/definition.hpp"
#include "plugin/wave_fields.hpp"

namespace beamcl::fresnel2d {

struct Options {
  enum class Unit { automatic, m, cm, mm, um };
  enum class Sum { coherent, intensity };

  std::optional<double> distance;
  Numbers pixels;
  Numbers window;
  Unit length_unit = Unit::automatic;
  Unit ray_unit = Unit::automatic;
  std::optional<double> wavelength;
  Sum sum = Sum::coherent;
  SumMethod method = SumMethod::cheaper;
  double tolerance = default_wave_tolerance;
};

const FieldList<Options>& option_fields();

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs, const Log& log);

  // Obliquity over distance, times the depth.
  double falloff(std::span<const double> ray, double u) const;
  // The largest (offset / depth)^2 along one axis of the image.
  double largest_u(Axis axis) const;
  double largest_depth_turns() const { return box[wavenumber].high * box[depth].high; }
  std::size_t pixels() const { return x.size() * z.size(); }

  // Takes `fields`, (groups, z, x, 3), and adds the intensity, the axes and the figures.
  Result result(const Array& fields) const;

  Options options;
  double distance = 0;
  double cm_per_unit = 1;
  // The pixels' places.
  Numbers x;
  Numbers z;
  Rays rays;
  // With the lost ones.
  std::size_t all_rays;
  // Those that add coherently.
  std::vector<Range> groups = rays.groups();
  std::vector<Interval> box = rays.extent().box;
};

}  // namespace beamcl::fresnel2d
