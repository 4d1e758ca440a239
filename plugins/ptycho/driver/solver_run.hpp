// One run, from the frames to the result: screening, the start, and the solvers' stages.
#pragma once

#include "plugin/definition.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

// execute() takes "frames", and may take other "positions" for that call.
std::unique_ptr<Computation> make_solver_run(Problem problem, const Devices& devices,
                                             const SolverEntry& solver);

}  // namespace beamcl::ptycho
