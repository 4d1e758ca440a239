// How much light each pixel of the object gets, found on the host.
#pragma once

#include "ptycho/data/regions.hpp"

namespace beamcl::ptycho {

// Summed over the modes, whose real and imaginary parts alternate.
std::vector<float> intensity_of(const Problem& problem, std::span<const double> probe);

// Within the box: the sum of the intensity over the windows, each times its weight. Positions are
// rounded.
std::vector<float> coverage_in(const Box& box, const Problem& problem,
                               const std::vector<float>& intensity,
                               const std::vector<RowColumn>& positions, const Numbers& weights);

}  // namespace beamcl::ptycho
