// ADMM and RAAR, which keep a wave for each frame and project it on the counts.
#pragma once

#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

std::unique_ptr<Solvers> make_projection_solvers(const Problem& problem, const Devices& devices);
bool has_projection_waves(const Problem& problem, const Arrays& of_solver);

}  // namespace beamcl::ptycho
