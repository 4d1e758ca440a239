// Weights for the samples of k-space.
#pragma once

#include "mri/problem.hpp"
#include "ops/linalg/solvers_gold.hpp"

namespace beamcl::mri {

// The given ones, or else the area around each sample, in cells of the Cartesian grid.
// The operators are the two unscaled types of NUFFT.
std::vector<double> density_weights(const Problem& problem, const HostOperator& to_image,
                                    const HostOperator& to_samples);

// Those, times a Hann window over the centre of k-space.
std::vector<double> calibration_weights(const Problem& problem, std::vector<double> density);

}  // namespace beamcl::mri
