// L-BFGS over the object, the probe, the positions, the gains and the background together.
#pragma once

#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

std::unique_ptr<Solvers> make_lbfgs_solvers(const Problem& problem, const Devices& devices);
bool has_lbfgs_memory(const Problem& problem, const Arrays& of_solver);

}  // namespace beamcl::ptycho
