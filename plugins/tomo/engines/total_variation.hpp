// The slice x with the least |R x - sinogram|^2 / 2 + tv TV(x), where R is the Radon transform.
#pragma once

#include "tomo/problem.hpp"

namespace beamcl::tomo {

std::unique_ptr<BackProjector> make_tv_solver(Device& device, const Problem& problem,
                                              std::size_t size);
std::vector<double> solve_tv_gold(const Problem& problem, std::size_t size, double centre,
                                  std::span<const double> sinogram);

// The slices that the solver takes at once.
constexpr std::size_t tv_batch = 4;

}  // namespace beamcl::tomo
