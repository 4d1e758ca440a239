// One rank's part of a transform. The first axis is the one that is spread over the ranks.
#pragma once

#include "fft/blocks.hpp"
#include "fft/problem.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::fft {

class Plan {
 public:
  virtual ~Plan() = default;

  // Reads only this rank's part of `data`.
  virtual void upload(const Array& data) = 0;
  // In place of that, for the only rank.
  virtual void take(const Buffer& data, DType dtype) = 0;
  // Enqueues what needs no other rank.
  virtual void begin() = 0;
  virtual void exchange(Communicator& ranks) = 0;
  virtual const Buffer& result() const = 0;
  virtual Block block_of(std::size_t rank) const = 0;
};

// The problem must outlive it.
std::unique_ptr<Plan> make_plan(Device& device, const Problem& problem, std::size_t rank,
                                std::size_t ranks);

}  // namespace beamcl::fft
