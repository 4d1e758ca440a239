#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// Warns, with what to try, if the spots do not overlap, the fit is far above the noise, or the run
// was cut short.
void warn_of_poor_result(const Problem& problem, const Result& result, bool is_unfinished);

}  // namespace beamcl::ptycho
