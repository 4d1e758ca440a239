// What a run reports.
#pragma once

#include "ptycho/driver/history.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

// The history must end on an exact residual. A run with no reason to stop was cancelled.
Result make_result(const Problem& problem, const Summary& summary, const State& state,
                   const Array& coverage, const FrameFits& fits, const History& history);

}  // namespace beamcl::ptycho
