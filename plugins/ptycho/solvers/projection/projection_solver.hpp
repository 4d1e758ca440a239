// ADMM and RAAR, which keep a wave for each frame and project it on the counts.
#pragma once

#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

std::unique_ptr<Solvers> make_projection_solvers(const Problem& problem, const Devices& devices);
bool has_projection_waves(const Problem& problem, const Arrays& of_solver);
// Whether the devices of every process have the free memory to keep all their frames' waves.
bool has_room_for_waves(const Problem& problem, const Devices& devices);
// ADMM's penalty. It must rise with the noise, or the iteration diverges.
double beta_for_dose(const Summary& summary);

}  // namespace beamcl::ptycho
