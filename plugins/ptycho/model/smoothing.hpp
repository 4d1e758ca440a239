#pragma once

#include <cstddef>
#include <vector>

namespace beamcl::ptycho {

// The mean over the pixels within `reach` along both axes, as far as the image has them.
std::vector<float> box_mean(std::vector<float> image, std::size_t columns, std::size_t reach);

}  // namespace beamcl::ptycho
