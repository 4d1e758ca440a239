// Eigenprobes among the unknowns, which VectorLayout describes.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// The likeliest ways for the first mode to vary: its place, and then its focus. They
// are orthogonal to it and to each other, and have its power.
void set_likely_eigenprobes(const Problem& problem, Numbers& unknowns);

// For each of a frame's weights: the power of the change that it makes, over that of all the modes.
Numbers weight_powers(const Problem& problem, const Numbers& unknowns);

}  // namespace beamcl::ptycho
