// Takes a stack through the devices in batches, with several under way on each.
#pragma once

#include <functional>
#include <vector>

#include "base/partition.hpp"

namespace beamcl {

// One device's side. A slot is the buffers of one batch. All calls come from the caller's thread.
struct BatchPipeline {
  std::size_t batch;
  std::size_t slots;
  // Starts a batch in a free slot.
  std::function<void(std::size_t slot, Range items)> submit;
  std::function<bool(std::size_t slot)> is_done;
  // Waits for the batch, and hands on its results. After false, only those under way still come.
  std::function<bool(std::size_t slot, Range items)> collect;
  // After a failure: waits until nothing uses the slots.
  std::function<void()> abandon;
};

// A faster device has a free slot sooner, and so takes more of the items. Those that are done at a
// stop are always the first ones.
void run_batches(const std::vector<BatchPipeline>& pipelines, std::size_t items);

}  // namespace beamcl
