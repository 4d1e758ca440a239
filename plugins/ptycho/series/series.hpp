// The scans of a series, and what an earlier run has made of them.
#pragma once

#include "jobs/file_interface.hpp"
#include "ptycho/series/projection.hpp"

namespace beamcl::ptycho {

struct Series final : InputSeries {
  struct Scan {
    // Its settings are complete.
    Job job;
    std::vector<std::string> warnings;
    double angle = NAN;
  };

  // For one process alone. Threads may call it at once.
  Scan load(std::size_t number) const;

  // The inputs are the scans.
  FileRunRequest request;
  // In degrees. Empty unless the user gave them.
  Numbers angles;
  // One for each scan, solved if an earlier run did that.
  std::vector<Projection> projections;
  // Of the lattice, in metres, and the latest good probe; if any is solved.
  double pixel = 0;
  Projection latest;
};

}  // namespace beamcl::ptycho
