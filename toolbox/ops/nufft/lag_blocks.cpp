#include "ops/nufft/lag_blocks.hpp"

#include "base/parallel.hpp"

namespace beamcl {

std::vector<LagBlock> LagBlock::all(std::size_t axes) {
  std::vector<LagBlock> blocks;
  for (unsigned corner = 0; corner < 1U << (axes - 1); ++corner)
    blocks.push_back({{false, (corner & 1U) != 0, (corner & 2U) != 0}});
  return blocks;
}

std::vector<std::complex<float>> LagBlock::phase_factors(const Shape& modes, Points points) const {
  std::vector<std::complex<float>> values(points.size() / modes.size());
  parallel_pieces(values.size(), 16384, [&](Range part) {
    for (std::size_t j = part.first; j < part.end(); ++j) {
      double phase = 0;
      for (std::size_t axis = 0; axis < modes.size(); ++axis) {
        const auto size = static_cast<double>(modes[axis]);
        phase +=
            (std::floor(size / 2) - (negative[axis] ? size : 0)) * points[j * modes.size() + axis];
      }
      values[j] = std::polar(1.0, phase);
    }
  });
  return values;
}

}  // namespace beamcl
