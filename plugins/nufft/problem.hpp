// Settings and arrays, checked.
#pragma once

#include "ops/nufft/nufft.hpp"
#include "plugin/definition.hpp"

namespace beamcl::nufft {

struct Options {
  enum class Sign { usual, plus, minus, plus_one, minus_one };
  enum class Precision { of_data, single, doubled };

  int type = 1;
  Numbers shape;
  std::optional<double> tolerance;
  Sign sign = Sign::usual;
  Precision precision = Precision::of_data;
  bool fft_order = false;
  bool equal_tiles = false;
};

const FieldList<Options>& option_fields();

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs, const Log& log);

  bool is_type1() const { return design.types == NufftDesign::Types::first; }
  std::size_t point_count() const { return points.shape()[0]; }
  // Of one vector.
  std::size_t data_size() const;
  std::size_t result_size() const;

  // Its batch is that of all the data.
  NufftDesign design;
  // float64, (count, axes).
  Array points;
  Shape result_shape;
};

}  // namespace beamcl::nufft
