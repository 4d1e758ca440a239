// The lags of a weighted set of points, t[d] = sum over points of w exp(i d.x), for every
// difference d of two modes. They come in blocks of the modes' own shape, so one NUFFT gives them
// all, with no larger grid. Lags that are negative along the first axis are conjugates of others,
// and are in no block.
#pragma once

#include <array>

#include "ops/nufft/gridding.hpp"

namespace beamcl {

struct LagBlock {
  // Along such an axis element i is lag i - size, and otherwise lag i.
  std::array<bool, 3> negative;

  // For 2 or 3 axes.
  static std::vector<LagBlock> all(std::size_t axes);
  // The block is the type-1 transform of the weights times these.
  std::vector<std::complex<float>> phase_factors(const Shape& modes, Points points) const;
};

}  // namespace beamcl
