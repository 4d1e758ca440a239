// What falls to one process of a job: consecutive projections in a first pass, and then turns of
// the chosen rows.
#pragma once

#include "io/series/frame_spool.hpp"
#include "ranks/ordered_gather.hpp"
#include "tomo/problem.hpp"

namespace beamcl::tomo {

struct RankPartition {
  explicit RankPartition(const Problem& problem);

  Scan own_views(Scan scan) const;
  // Of frames in which the chosen rows begin at `first_row`.
  SharedFrames own_rows(SharedFrames frames, std::size_t first_row) const;
  // Of values that are `width` for each chosen row.
  template <class T>
  std::vector<T> own_rows(const std::vector<T>& values, std::size_t width) const {
    std::vector<T> own;
    for (std::size_t i = 0; i < rows.size() && !values.empty(); ++i)
      own.insert(own.end(), &values[rows[i] * width], &values[rows[i] * width] + width);
    return own;
  }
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
