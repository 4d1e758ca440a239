// The whole job, from a scan's frames to a sink.
#pragma once

#include "tomo/engines/engine.hpp"

namespace beamcl::tomo {

// As given, or found.
double centre_of(const Problem& problem, const Scan& scan, const Log& log);

class Reconstruction {
 public:
  // With no devices, the gold code. `folder` takes the projections that memory cannot hold.
  // The problem must outlive it.
  Reconstruction(const Devices& devices, const Problem& problem,
                 const std::filesystem::path& folder, Log log);

  // Compiles and allocates, unless that is done for this size.
  void prepare(std::size_t size);

  // The result has figures and no arrays. The sink is called on a job's first process alone.
  Result run(const Scan& scan, double centre, const RowSink& sink,
             const ProgressCallback& progress);

 private:
  SharedFrames first_pass(const Scan& scan, Tallies& tallies, const GoOn& go_on);

  const Devices& devices_;
  const Problem& problem_;
  RankPartition partition_;
  FrameSpool::Place place_;
  Log log_;
  std::size_t size_ = 0;
  std::unique_ptr<Engine> engine_;
};

}  // namespace beamcl::tomo
