// Finding what in a scan is no measurement.
#pragma once

#include "ptycho/data/counts.hpp"

namespace beamcl::ptycho {

// Masks bad pixels, saturated samples and frames without beam in `counts`, and warns of each kind.
// The summary is of the rest, over all processes. Throws DataError if there are no counts at all.
Summary screen(const Problem& problem, Counts& counts);

}  // namespace beamcl::ptycho
