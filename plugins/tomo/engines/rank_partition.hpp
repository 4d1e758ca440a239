// What falls to one process of a job: consecutive projections in a first pass, and then turns of
// the chosen rows.
#pragma once

#include "io/series/frame_spool.hpp"
#include "ranks/ordered_gather.hpp"
#include "tomo/problem.hpp"

namespace beamcl::tomo {

struct RankPartition {
  explicit RankPartition(const Problem& problem);

  // From all chosen rows of its own views, to its own rows of all views. Every process must call
  // it.
  SharedFrames exchanged(SharedFrames by_views, std::size_t all_views,
                         const FrameSpool::Place& place) const;

  const Communicator& processes;
  Range views;
  BlockCyclic turns;
  // Among the chosen ones.
  std::vector<std::size_t> rows;
};

}  // namespace beamcl::tomo
