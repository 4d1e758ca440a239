#include "conveyor.hpp"

#include <algorithm>
#include <atomic>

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

}  // namespace

Conveyor::Conveyor(const Devices& devices, Load load, std::size_t step)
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

void Conveyor::enqueue(Slot& slot, Range items, const Steps& steps) {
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

Conveyor::Outcome Conveyor::run(const Steps& steps) {
  std::atomic<std::size_t> drained = 0;
  std::vector<Done> enqueued(devices_.size());
  std::vector<Done> emptied(slots_.size());
  // After a failure too, nothing may still use the buffers or the steps.
  const auto settle = [&](Conveyor*) {
    for (const auto* all : {&enqueued, &emptied}) {
      for (const Done& step : *all) {
        if (step.valid()) step.wait();
      }
    }
    for (const Queues& queues : queues_) {
      for (cl_command_queue queue : {queues.up.handle(), queues.down.handle()}) clFinish(queue);
    }
  };
  const std::unique_ptr<Conveyor, decltype(settle)> settled(this, settle);

  bool going = steps.go_on(0);
  std::size_t reported = 0;
  const auto wait_for = [&](const Done& step) {
    if (step.valid()) step.get();
    if (going && drained > reported) going = steps.go_on(reported = drained);
  };
  Done latest;
  std::size_t turn = 0;
  for (; turn * load_.batch < load_.items; ++turn) {
    const Range items{turn * load_.batch, std::min(load_.batch, load_.items - turn * load_.batch)};
    Slot& slot = slots_[turn % slots_.size()];
    wait_for(emptied[turn % slots_.size()]);
    if (!going) break;
    steps.fill(items, slot.filled->data());
    Done& on_device = enqueued[slot.device];
    on_device = after({on_device}, [&, items] { enqueue(slot, items, steps); });
    latest = emptied[turn % slots_.size()] = after({on_device, latest}, [&, items] {
      beamcl::wait_for(slot.download);
      steps.drain(items, slot.to_drain->data());
      drained = items.end();
    });
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) wait_for(emptied[(turn + i) % slots_.size()]);
  return {drained, !going};
}

}  // namespace beamcl
