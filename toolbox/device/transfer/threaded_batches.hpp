// Pipelines whose filling, uploads, kernels, downloads and draining all overlap, on threads of
// their own and in buffers that are allocated once. Results come in order.
#pragma once

#include <future>

#include "base/partition.hpp"
#include "device/transfer/pinned_memory.hpp"
#include "device/transfer/transfer_queue.hpp"

namespace beamcl {

class ThreadedBatches {
 public:
  struct Load {
    std::size_t items;
    std::size_t batch;
    // Of one item.
    std::size_t in_bytes;
    std::size_t out_bytes;
    // What the caller will allocate on each device, once it knows the batch.
    std::size_t work_bytes = 0;
  };

  struct Steps {
    // On the caller's thread.
    std::function<void(Range items, void* input)> fill;
    // Enqueues kernels. Each device has one call at a time, on another thread.
    std::function<void(std::size_t device, Range items, const Buffer& input, const Buffer& output)>
        compute;
    // In order, on another thread.
    std::function<void(Range items, void* output)> drain;
    // On the caller's thread, first with 0. False ends the run after the batches under way.
    std::function<bool(std::size_t drained)> go_on;
  };

  // Batches shrink, in multiples of `step`, to what the devices' free memory holds.
  ThreadedBatches(const Devices& devices, Load load, std::size_t step = 1);

  std::size_t batch() const { return load_.batch; }

  struct Outcome {
    std::size_t drained = 0;
    bool cancelled = false;
  };
  Outcome run(const Steps& steps);

 private:
  struct Queues {
    TransferQueue up;
    TransferQueue down;
  };
  struct Slot {
    std::size_t device;
    Buffer input;
    Buffer output;
    std::unique_ptr<PinnedMemory> filled;
    std::unique_ptr<PinnedMemory> to_drain;
    Event download;
  };

  void enqueue(Slot& slot, Range items, const Steps& steps);

  const Devices& devices_;
  Load load_;
  std::vector<Queues> queues_;
  std::vector<Slot> slots_;
};

}  // namespace beamcl
