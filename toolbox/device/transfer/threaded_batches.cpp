#include "device/transfer/threaded_batches.hpp"

#include <algorithm>
#include <atomic>

#include "device/transfer/batch_pipeline.hpp"

namespace beamcl {
namespace {

// One is filled, one is on the device, and one is drained.
constexpr std::size_t slots_per_device = 3;

// A step of one batch. It throws what any step before it threw.
using Done = std::shared_future<void>;

template <class Action>
Done after(std::vector<Done> earlier, Action action) {
  return std::async(std::launch::async, [earlier = std::move(earlier), action]() mutable {
    // Moved out, or each step would keep all those before it alive.
    for (const Done& step : std::vector(std::move(earlier))) {
      if (step.valid()) step.get();
    }
    action();
  });
}

bool is_ready(const Done& step) {
  return step.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void wait_for_all(const std::vector<Done>& steps) {
  for (const Done& step : steps) {
    if (step.valid()) step.wait();
  }
}

}  // namespace

ThreadedBatches::ThreadedBatches(const Devices& devices, Load load, std::size_t step)
    : devices_(devices), load_(load) {
  // Pinned memory counts as the device's.
  const std::size_t item_bytes = 2 * (load.in_bytes + load.out_bytes) + load.work_bytes + 16;
  std::size_t room = SIZE_MAX;
  std::size_t batch = round_up(std::min(load.batch, ceil_div(load.items, devices.size())), step);
  for (const auto& device : devices) {
    room = std::min<std::size_t>(room, device->free_memory() / item_bytes);
    batch = std::min<std::size_t>(
        batch,
        device->info().max_allocation / std::max({load.in_bytes, load.out_bytes, load.work_bytes}));
    queues_.push_back({TransferQueue(*device), TransferQueue(*device)});
  }
  if (std::min(load.items, slots_per_device * batch) > room)
    batch = std::min(batch, room / slots_per_device);
  load_.batch = std::clamp<std::size_t>(load.items, 1, std::max(batch / step * step, step));
  const std::size_t depth = std::clamp<std::size_t>(room / load_.batch, 1, slots_per_device);
  const std::size_t count = std::min(depth * devices.size(), ceil_div(load.items, load_.batch));
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t index = i % devices.size();
    Device& device = *devices[index];
    const std::size_t in_bytes = load_.batch * load.in_bytes;
    const std::size_t out_bytes = load_.batch * load.out_bytes;
    device.require_memory(2 * (in_bytes + out_bytes));
    Slot& slot =
        slots_.emplace_back(Slot{index, device.allocate(in_bytes), device.allocate(out_bytes)});
    slot.filled = std::make_unique<PinnedMemory>(device, queues_[index].up.handle(), in_bytes);
    slot.to_drain = std::make_unique<PinnedMemory>(device, queues_[index].down.handle(), out_bytes);
  }
}

void ThreadedBatches::enqueue(Slot& slot, Range items, const Steps& steps) {
  Device& device = *devices_[slot.device];
  Queues& queues = queues_[slot.device];
  if (load_.in_bytes > 0) {
    device.wait_for(
        queues.up.upload(slot.filled->data(), slot.input, items.count * load_.in_bytes, {}));
  }
  device.time_commands("(all kernels)",
                       [&] { steps.compute(slot.device, items, slot.input, slot.output); });
  if (load_.out_bytes == 0) return device.finish();
  slot.download = queues.down.download(slot.output, slot.to_drain->data(),
                                       items.count * load_.out_bytes, device.mark());
}

ThreadedBatches::Outcome ThreadedBatches::run(const Steps& steps) {
  Outcome outcome{.cancelled = !steps.go_on(0)};
  std::vector<Done> enqueued(devices_.size());
  std::vector<Done> emptied(slots_.size());
  Done latest;
  const auto submit = [&](std::size_t index, Range items) {
    Slot& slot = slots_[index];
    steps.fill(items, slot.filled->data());
    Done& on_device = enqueued[slot.device];
    on_device = after({on_device}, [&, items] { enqueue(slot, items, steps); });
    latest = emptied[index] = after({on_device, latest}, [&, items] {
      wait_for(slot.download);
      steps.drain(items, slot.to_drain->data());
    });
  };
  const auto collect = [&](std::size_t index, Range items) {
    emptied[index].get();
    outcome.drained = items.end();
    outcome.cancelled = outcome.cancelled || !steps.go_on(outcome.drained);
    return !outcome.cancelled;
  };

  std::vector<BatchPipeline> pipelines;
  for (std::size_t device = 0; device < std::min(devices_.size(), slots_.size()); ++device) {
    const auto index = [&, device](std::size_t slot) { return slot * devices_.size() + device; };
    pipelines.push_back(
        {.batch = load_.batch,
         .slots = ceil_div(slots_.size() - device, devices_.size()),
         .submit = [&, index](std::size_t slot, Range items) { submit(index(slot), items); },
         .is_done = [&, index](std::size_t slot) { return is_ready(emptied[index(slot)]); },
         .collect = [&, index](std::size_t slot,
                               Range items) { return collect(index(slot), items); },
         .abandon =
             [&, device] {
               wait_for_all(enqueued);
               wait_for_all(emptied);
               clFinish(queues_[device].up.handle());
               clFinish(queues_[device].down.handle());
             }});
  }
  if (!outcome.cancelled) run_batches(pipelines, load_.items);
  return outcome;
}

}  // namespace beamcl
