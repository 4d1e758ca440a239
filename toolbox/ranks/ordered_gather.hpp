// A stack that the processes take in turns, and its results on their way to the first, in order.
#pragma once

#include <atomic>
#include <deque>

#include "ranks/communicator.hpp"

namespace beamcl {

// Blocks of items, dealt out like cards.
struct BlockCyclic {
  std::size_t owner(std::size_t item) const { return item / block % processes; }
  std::vector<std::size_t> items_of(std::size_t process) const;

  std::size_t items;
  std::size_t block;
  std::size_t processes;
};

class OrderedGather {
 public:
  // Each array has a row for each of the items.
  using Write = std::function<void(Range items, const Arrays& rows)>;

  // `write` is called on the first process alone.
  OrderedGather(Communicator processes, BlockCyclic turns, Write write)
      : turns_(turns), write_(std::move(write)), all_(std::move(processes)) {}

  // The rows of this process's next items. Calls come from one thread at a time.
  void deliver(const Arrays& rows);
  // False once another process has stopped early. Another thread may be delivering.
  bool is_wanted();
  // Every process calls it, after its last delivery. Gives how many items were written: all that
  // come before the first that nobody delivered.
  std::size_t finish();

 private:
  bool write_next();
  bool fetch(std::size_t process);

  BlockCyclic turns_;
  Write write_;
  Communicator all_;
  std::size_t written_ = 0;
  std::atomic<bool> is_wanted_ = true;
  // By process.
  std::vector<std::deque<Arrays>> waiting_{all_.size()};
  std::vector<bool> has_ended_ = std::vector<bool>(all_.size());
};

}  // namespace beamcl
