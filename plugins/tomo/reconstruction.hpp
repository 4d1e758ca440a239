// From calibrated projections to slices or sinograms, row by row.
#pragma once

#include "tomo/engines/engine.hpp"

namespace beamcl::tomo {

// Where the work is done.
struct Workplace {
  // None for the gold code.
  const Devices& devices;
  // For the projections that memory cannot hold.
  FrameSpool::Place spool;
  Log log;
};

class Reconstruction {
 public:
  Reconstruction(Workplace workplace, Problem problem);
  Reconstruction(const Reconstruction&) = delete;
  Reconstruction& operator=(const Reconstruction&) = delete;
  ~Reconstruction() = default;

  // Compiles and allocates, unless that is done for such an axis.
  void prepare(const RotationAxis& axis);
  // Frees the devices.
  void release();

  // The result has figures and no arrays. The sink is called on a job's first process alone.
  Result run(const Planes& planes, const RotationAxis& axis, const RowSink& sink,
             const ProgressCallback& progress);

 private:
  std::optional<CalibratedViews> first_pass(Planes planes, RotationAxis axis, Tallies& tallies,
                                            const GoOn& go_on);

  Workplace workplace_;
  Problem problem_;
  RankPartition partition_;
  std::size_t size_ = 0;
  bool warps_ = false;
  // Null if the rows can be read as they are.
  std::unique_ptr<ViewPass> view_pass_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace beamcl::tomo
