// The counts that every frame has, pixel by pixel.
#pragma once

#include <algorithm>
#include <vector>

namespace beamcl::ptycho {

// One step of Fisher's scoring. `sums` are two frames: its numerator and its denominator.
inline void correct_background(const std::vector<float>& sums, std::vector<float>& background) {
  const std::size_t pixels = background.size();
  for (std::size_t i = 0; i < pixels; ++i) {
    if (sums[pixels + i] > 0)
      background[i] = std::max(background[i] + sums[i] / sums[pixels + i], 0.0F);
  }
}

}  // namespace beamcl::ptycho
