// One run of one solver, from its start to its result.
#pragma once

#include "plugin/definition.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

// execute() takes "frames", and may take other "positions" for that call.
std::unique_ptr<Computation> make_solver_run(Problem problem, const Devices& devices,
                                             const SolverEntry& solver);

}  // namespace beamcl::ptycho
