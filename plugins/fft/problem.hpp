// Settings and the form of the array, checked.
#pragma once

#include "ops/fft/host_fft.hpp"
#include "plugin/definition.hpp"

namespace beamcl::fft {

struct Options {
  enum class Method { fft, dft };
  enum class Exchange { transpose, ring };

  bool inverse = false;
  Method method = Method::fft;
  Exchange exchange = Exchange::transpose;
};

const FieldList<Options>& option_fields();
// The inputs that give an axis's points.
std::string points_name(std::size_t axis);

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs);

  // The inverse's 1 / size, or 1.
  double scale() const;
  Array as_complex(const Array& array) const;

  Options options;
  Shape shape;
  Shape result_shape;
  // complex64 for float32 and complex64, as in NumPy; else complex128.
  DType dtype;
  // For each axis; empty for the roots of unity.
  std::vector<std::vector<Complex>> points;
};

// Its progress counts the axes.
std::unique_ptr<Algorithm> make_gold(Problem problem);
std::unique_ptr<Computation> make_transform(const Runtime& runtime, Problem problem);

}  // namespace beamcl::fft
