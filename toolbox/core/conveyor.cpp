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

void keep_time(Device& device, const std::string& name, const Event& event) {
  if (!device.profiler()) return;
  check(clRetainEvent(event.get()), "time a transfer");
  device.profiler()->record(name, Event(event.get()));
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
    queues_.push_back({device->make_queue(), device->make_queue()});
  }
  if (std::min(load.items, slots_per_device * batch) > room)
    batch = std::min(batch, room / slots_per_device);
  load_.batch = std::min(std::max(batch / step * step, step), load.items);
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
    slot.filled = std::make_unique<PinnedMemory>(device, queues_[index].up.get(), in_bytes);
    slot.to_drain = std::make_unique<PinnedMemory>(device, queues_[index].down.get(), out_bytes);
  }
}

void Conveyor::enqueue(Slot& slot, Range items, const Steps& steps) {
  Device& device = *devices_[slot.device];
  const Queues& queues = queues_[slot.device];
  cl_event event = nullptr;
  if (load_.in_bytes > 0) {
    check(
        clEnqueueWriteBuffer(queues.up.get(), slot.input.handle(), CL_FALSE, 0,
                             items.count * load_.in_bytes, slot.filled->data(), 0, nullptr, &event),
        "upload");
    const Event upload(event);
    check(clFlush(queues.up.get()), "upload");
    keep_time(device, "upload", upload);
    check(clEnqueueBarrierWithWaitList(device.queue(), 1, &event, nullptr), "wait for an upload");
  }
  device.time_commands("(all kernels)",
                       [&] { steps.compute(slot.device, items, slot.input, slot.output); });
  if (load_.out_bytes == 0) return device.finish();
  check(clEnqueueMarkerWithWaitList(device.queue(), 0, nullptr, &event), "wait for kernels");
  const Event computed(event);
  check(clFlush(device.queue()), "start kernels");
  cl_event download = nullptr;
  check(clEnqueueReadBuffer(queues.down.get(), slot.output.handle(), CL_FALSE, 0,
                            items.count * load_.out_bytes, slot.to_drain->data(), 1, &event,
                            &download),
        "download");
  slot.download.reset(download);
  check(clFlush(queues.down.get()), "download");
  keep_time(device, "download", slot.download);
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
      for (cl_command_queue queue : {queues.up.get(), queues.down.get()}) clFinish(queue);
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
      if (cl_event event = slot.download.get()) check(clWaitForEvents(1, &event), "download");
      steps.drain(items, slot.to_drain->data());
      drained = items.end();
    });
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) wait_for(emptied[(turn + i) % slots_.size()]);
  return {drained, !going};
}

}  // namespace beamcl
