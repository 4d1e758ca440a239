#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// The wave that gives the mean frame: with a flat phase in the near field, and in the far field
// centred in the window and defocused.
std::vector<Complex> estimate_probe(const Problem& problem, std::vector<double> mean_frame,
                                    const RowColumn& defocus);

// conj(P(-r)), which gives the same frame in the far field, from the other side of the focus.
std::vector<Complex> mirrored_probe(const Problem& problem, const std::vector<Complex>& modes);

}  // namespace beamcl::ptycho
