#pragma once

#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

struct Start {
  // In this problem's terms. Without a resumed state, a probe and a flat object whose product has
  // the mean frame's power. The probe is still in double precision, for the gold code.
  State state;
  // Where the probe was estimated in the far field.
  std::optional<double> defocus;
};

Start make_start(const Problem& problem, const Counts& counts, const Summary& summary,
                 const SolverEntry& solver, const Devices& devices);

}  // namespace beamcl::ptycho
