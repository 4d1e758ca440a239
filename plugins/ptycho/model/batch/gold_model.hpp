// The loss and its gradient by the plain formulas, in double precision.
#pragma once

#include "ptycho/data/counts.hpp"
#include "ptycho/model/batch/gradient.hpp"

namespace beamcl::ptycho {

using Corner = std::array<std::int32_t, 2>;

// Over all frames of the scan. Both vectors are as VectorLayout says, with the whole object.
std::vector<FrameSums> differentiate_gold(const Problem& problem, const Counts& counts,
                                          const std::vector<Corner>& corners, const Pass& pass,
                                          const Numbers& unknowns, Numbers& gradient);

}  // namespace beamcl::ptycho
