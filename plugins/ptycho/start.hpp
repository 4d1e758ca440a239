#pragma once

#include "counts.hpp"

namespace beamcl::ptycho {

// A probe and a flat object whose product has the mean frame's power.
struct Start {
  std::vector<Complex> probe;
  double object = 1;
  // What the given probe was multiplied by.
  double probe_scale = 1;
};

Start make_start(const Problem& problem, const Summary& summary);

}  // namespace beamcl::ptycho
