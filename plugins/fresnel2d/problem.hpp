// Settings and rays, checked. Lengths are in cm, as in Shadow3's formula.
#pragma once

#include "definition.hpp"
#include "expansion.hpp"
#include "wave_sums.hpp"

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

// What sets the shape of a ray's wave: the axes of the fast method's expansion.
enum Axis : std::uint8_t { along_x, along_z, depth, wavenumber, direction, axis_count };

// A good ray. With u = (transverse offset / depth)^2, its wave at a pixel is
//   amplitude falloff(u) exp(2 pi i wavenumber depth excess(u))
struct Ray {
  // The wavenumber is in turns a cm.
  std::array<double, axis_count> values;
  std::array<Complex, 3> amplitude;
};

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
  std::span<const Ray> rays;
  // Those that add coherently.
  std::vector<Range> groups;
  // With the lost ones.
  std::size_t all_rays = 0;
  std::vector<Interval> box;
  // The largest part of any amplitude, for each component.
  std::array<double, 3> largest{};
  // Of the amplitudes times the falloff straight ahead.
  TermSizes sizes;

 private:
  void find_rays(const Array& table, const std::vector<Range>& beams);

  Array ray_memory_;
};

}  // namespace beamcl::fresnel2d
