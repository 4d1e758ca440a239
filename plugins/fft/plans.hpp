// One rank's part of a transform. The first axis is the one that is spread over the ranks.
#pragma once

#include "communicator.hpp"
#include "problem.hpp"

namespace beamcl::fft {

// Some of the result, seen as a matrix with rows of `width` elements.
struct Block {
  Range rows;
  Range columns;
  std::size_t width;
};

class Plan {
 public:
  virtual ~Plan() = default;

  // Reads only this rank's part of `data`, and enqueues what needs no other rank.
  virtual void begin(const Array& data) = 0;
  virtual void exchange(Communicator& ranks) = 0;
  virtual const Buffer& result() const = 0;
  virtual Block block_of(std::size_t rank) const = 0;
};

// The problem must outlive it.
std::unique_ptr<Plan> make_plan(Device& device, const Problem& problem, std::size_t rank,
                                std::size_t ranks);

// Both ways between a matrix and some of its columns, on all cores.
Array cut_columns(const Array& matrix, Range columns);
void paste(const Array& part, const Block& block, Array& whole);

}  // namespace beamcl::fft
