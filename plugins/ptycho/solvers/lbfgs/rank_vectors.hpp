// Between the whole scan's arrays and one rank's vectors, which hold its box of the object.
#pragma once

#include "ptycho/data/regions.hpp"
#include "ptycho/model/batch/gradient.hpp"

namespace beamcl::ptycho {

class RankVectors {
 public:
  RankVectors(const Problem& problem, std::vector<Box> boxes, std::size_t rank);

  const Box& box() const { return boxes_[rank_]; }
  const Numbers& ownership() const { return ownership_; }

  // A whole vector is complex, and holds the whole object.
  Numbers from_whole(const Array& whole) const;
  // Every rank must call it, and the first in each process gets the result. Pixels in no rank's box
  // are those of `slices`.
  Array to_whole(const Numbers& own, const Array& slices, Communicator& ranks) const;

  Array whole_vector_of(const State& state) const;
  void copy_to_state(const Array& whole, State& state) const;

 private:
  std::size_t box_pixels() const { return box()[0].count * box()[1].count; }
  Array slices_in(const Array& whole) const;

  const Problem& problem_;
  std::vector<Box> boxes_;
  std::size_t rank_;
  VectorLayout whole_;
  Numbers ownership_;
};

}  // namespace beamcl::ptycho
