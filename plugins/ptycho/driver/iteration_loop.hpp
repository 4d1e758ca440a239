// The iterations of one solver.
#pragma once

#include "plugin/data.hpp"
#include "ptycho/driver/result.hpp"

namespace beamcl::ptycho {

struct Stage {
  const Problem& problem;
  const Counts& counts;
  const Summary& summary;
  const Execution& execution;
  const State& start;
  // For every result of the stage.
  Settings figures;
  bool is_gold;
  // If set, it says before each iteration whether another solver is to take over.
  std::function<bool(const History&)> hands_over;
};

// The run's result; or the state at the handover, if the run is to go on.
std::variant<Result, State> run_stage(const Stage& stage, Solvers& solvers);

}  // namespace beamcl::ptycho
