#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace beamcl {

// Joins the ranks that share a frame stack. Every rank makes the same calls in the same order.
class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;

  // Replaces the values by their sums over ranks, the same bit for bit on each.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;

  bool any(bool flag) {
    double votes = flag ? 1 : 0;
    sum(std::span(&votes, 1));
    return votes > 0;
  }
};

// Runs `work` as `size` ranks, one thread each; rank 0 is this thread. If one throws, the others
// are released from their waits, and its exception is rethrown here.
void run_ranks(std::size_t size, const std::function<void(Communicator&)>& work);

}  // namespace beamcl
