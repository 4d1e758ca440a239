// The Fresnel-Kirchhoff integral in a plane, between points r apart and d apart along the beam:
//   target's field = sum over sources of field * width * exp(i k r) / sqrt(i wavelength d)
#pragma once

#include "ops/optics/chebyshev_expansion.hpp"
#include "ops/optics/wave_sums.hpp"
#include "plugin/definition.hpp"
#include "plugin/wave_fields.hpp"

namespace beamcl::propagate1d {

struct Options {
  std::optional<double> energy, wavelength;
  double distance = 0;
  SumMethod method = SumMethod::cheaper;
  double tolerance = default_wave_tolerance;
};

const FieldList<Options>& option_fields();

// In units of the typical depth, so that a source's `along` is near 0 and a target's near 1.
struct PointSet {
  Numbers across;
  Numbers along;
  // What the sum of waves leaves out: widths, and phases along the beam.
  std::vector<Complex> factors;

  std::size_t count() const { return across.size(); }
  PointSet take(const std::vector<std::size_t>& indices) const;
  // Across, then along.
  std::vector<Interval> box() const;
};

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs, const Log& log);

  // From a source to a target, without the phase of the depth.
  double turns_between(double offset, double depth) const;

  Options options;
  PointSet sources;
  PointSet targets;
  // Of the typical depth; negative if the targets lie upstream.
  double turns = 0;
  bool is_planar = false;
  // The largest depth, and the largest (offset / depth)^2.
  double largest_depth = 0;
  double largest_u = 0;
  std::size_t batch = 0;
  Shape result_shape;
};

}  // namespace beamcl::propagate1d
