// Away from its focus a beam casts a shadow of the sample: the detector's pixel k sees the object
// at position + defocus k. The defocus is that at which neighbouring frames' shadows coincide.
#pragma once

#include "ptycho/data/counts.hpp"

namespace beamcl::ptycho {

// Along rows and columns, from the option if that is set. Zero if the frames show no shadow.
RowColumn find_defocus(const Problem& problem, const Counts& counts, const Summary& summary);

}  // namespace beamcl::ptycho
