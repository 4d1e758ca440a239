#pragma once

#include "definition.hpp"
#include "engine.hpp"

namespace beamcl::ptycho {

// The problem must outlive it.
std::unique_ptr<Engine> make_gold(const Problem& problem);
// With no devices, the gold code.
std::unique_ptr<Algorithm> make_solver(Problem problem, const Devices& devices);
// A solver, or where the settings ask for an orientation or a resolution, several in turn.
std::unique_ptr<Algorithm> make_reconstruction(const Devices& devices, const Settings& settings,
                                               const Arrays& inputs, const Log& log);

}  // namespace beamcl::ptycho
