#pragma once

#include "trace/rays.hpp"

namespace beamcl::trace {

// Salmon's Philox 4 x 32, with ten rounds.
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::uint64_t key);

// As Tracer::rays, for one.
Ray gold_ray(const Setup& setup, std::uint64_t number, std::size_t elements);

}  // namespace beamcl::trace
