// Away from its focus a beam casts a shadow of the sample: the detector's pixel k sees the object
// at position + defocus k. A single number is the defocus along the columns.
#pragma once

#include "ptycho/data/counts.hpp"

namespace beamcl::ptycho {

// Those at which neighbouring frames' shadows coincide: first for a round beam, and then for an
// astigmatic one if that is clearly better. Empty if the frames show no shadow.
std::vector<RowColumn> defoci_from_shadows(const Problem& problem, const Counts& counts,
                                           const Summary& summary);
// That at which the beam is as wide as the window.
double widest_defocus(const Problem& problem, const Summary& summary);
// Along rows and columns: one distance from the focus gives both.
RowColumn along_both_axes(const Problem& problem, double defocus);

}  // namespace beamcl::ptycho
