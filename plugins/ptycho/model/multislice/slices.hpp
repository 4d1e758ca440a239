// Going from one division of the sample's depth to another.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// Through free space, by the spacing, which may be negative.
void propagate_probe(const Problem& problem, const SliceGeometry& way, std::span<Complex> modes);

// The same matter in `count` slices: each takes its share of the logarithms of those that it
// overlaps. Both are complex64, (slices, rows, columns).
Array resliced(const Array& slices, std::size_t count);

// Gives the state the problem's slices. The sample's middle stays where it is, so the probe moves
// to the new first slice.
void adapt_slices(const Problem& problem, State& state);

}  // namespace beamcl::ptycho
