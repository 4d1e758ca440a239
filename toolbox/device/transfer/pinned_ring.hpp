// Large transfers through two pinned buffers: the host fills or empties one while the other
// crosses the bus.
#pragma once

#include <array>
#include <functional>

#include "base/partition.hpp"
#include "device/transfer/pinned_memory.hpp"
#include "device/transfer/transfer_queue.hpp"

namespace beamcl {

class PinnedRing {
 public:
  // Makes or takes some of the items, at the place in the ring that it is given.
  using Step = std::function<void(Range items, void* place)>;

  // A ring beside the kernels counts towards the device's memory. On a CPU it takes none, and an
  // upload fills its target in place.
  PinnedRing(Device& device, std::size_t stage_bytes,
             TransferQueue::Order order = TransferQueue::Order::beside_kernels);

  // The most that one step gets.
  std::size_t stage_bytes() const { return stage_bytes_; }
  // Commands enqueued afterwards see the data. Beside the kernels, none that was enqueued before
  // may still use `target`.
  void upload(const Buffer& target, std::size_t items, std::size_t item_bytes, const Step& fill,
              std::size_t offset = 0);
  // Only in turn with the kernels.
  void download(const Buffer& source, std::size_t items, std::size_t item_bytes, const Step& drain,
                std::size_t offset = 0);
  // Until no transfer is under way.
  void wait();

 private:
  struct Stage {
    std::unique_ptr<PinnedMemory> memory;
    Event transfer;
  };

  Stage& next_free_stage();
  void start(Stage& stage, const std::function<Event()>& transfer);

  Device& device_;
  std::size_t stage_bytes_;
  TransferQueue queue_;
  std::array<Stage, 2> stages_;
  std::size_t transfers_ = 0;
};

}  // namespace beamcl
