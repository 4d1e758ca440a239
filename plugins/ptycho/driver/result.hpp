// What a run reports.
#pragma once

#include "ptycho/driver/history.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

// The history must end on an exact residual. A run with no reason to stop was cancelled.
Result make_result(const Problem& problem, const Summary& summary, const State& state,
                   const Array& coverage, const FrameFits& fits, const History& history);

// A live preview's images may hold only every so many of the object's pixels. Its probe, origin and
// positions are in the object's own.
inline double stride_of(const Result& result) {
  return result.arrays.contains("stride") ? result.arrays.at("stride").values<double>()[0] : 1;
}

}  // namespace beamcl::ptycho
