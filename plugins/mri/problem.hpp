// Settings and arrays, checked. Coil c measures y_c = F (S_c x), with
//   (F x)[k] = sum over pixels m of x[m] exp(-i k.m) / sqrt(pixels),   m from -(N / 2).
#pragma once

#include "base/elements.hpp"
#include "plugin/definition.hpp"

namespace beamcl::mri {

enum class Method { iterative, gridding };
enum class Units { cycles_per_fov, cycles_per_pixel, radians };
enum class Normal { toeplitz, nufft, dft };

struct Options {
  Method method = Method::iterative;
  bool cartesian = false;
  Numbers shape;
  Units trajectory_units = Units::cycles_per_fov;
  double l2 = 0;
  double tv = 0;
  std::size_t iterations = 30;
  std::size_t cg_steps = 10;
  std::optional<double> beta;
  double calibration = 32;
  Normal transform = Normal::toeplitz;
};

const FieldList<Options>& option_fields();

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs, const Log& log);

  std::size_t samples() const { return points.size() / shape.size(); }
  std::size_t pixels() const { return element_count(shape); }
  Shape stack_shape(std::size_t count) const { return stacked(count, shape); }
  bool is_iterative() const { return options.method == Method::iterative; }
  bool estimates_sensitivities() const { return !sensitivities; }
  bool needs_density() const { return !is_iterative() || estimates_sensitivities(); }

  Options options;
  Shape shape;
  std::size_t coils;
  // (samples, axes), in radians.
  std::vector<double> points;
  // complex64, divided by `sensitivity_scale`. A lone coil has ones unless they are given.
  std::optional<Array> sensitivities;
  double sensitivity_scale = 1;
  // Empty unless given.
  std::vector<double> density_weights;
};

// A power of two near the rms of complex64 values. The solver divides by it: raw units can
// overflow its sums. Throws DataError at a value that is not finite.
double scale_of(const Array& values, const std::string& name);

}  // namespace beamcl::mri
