#pragma once

#include "definition.hpp"
#include "engine.hpp"

namespace beamcl::ptycho {

// Saving a run while it goes on. Every process is asked after each exchange; if one says yes, all
// are given the state, which is whole on the first.
struct Checkpoints {
  std::function<bool()> is_due;
  std::function<void(Result)> save;
};

// The problem must outlive it.
std::unique_ptr<Engine> make_gold(const Problem& problem);
// With no devices, the gold code.
std::unique_ptr<Algorithm> make_solver(Problem problem, const Devices& devices,
                                       Checkpoints checkpoints = {});
// A solver, or where the settings ask for an orientation or a resolution, several in turn.
std::unique_ptr<Algorithm> make_reconstruction(const Devices& devices, const Settings& settings,
                                               const Arrays& inputs, const Log& log,
                                               Checkpoints checkpoints = {});

}  // namespace beamcl::ptycho
