#include "staging.hpp"

#include "parallel.hpp"

namespace beamcl {
namespace {

constexpr std::size_t stage_bytes = 4 << 20;
constexpr std::size_t bytes_per_task = 64 << 10;

}  // namespace

void for_item_pieces(Range items, std::size_t item_bytes, void* first, const Device::Fill& work) {
  parallel_pieces(items.count, ceil_div(bytes_per_task, item_bytes), [&](Range part) {
    work({items.first + part.first, part.count},
         static_cast<char*>(first) + part.first * item_bytes);
  });
}

Staging::Staging(Device& device)
    : device_(device),
      stages_{Stage{{device.queue(), device.allocate_on_host(stage_bytes)}},
              Stage{{device.queue(), device.allocate_on_host(stage_bytes)}}} {}

void Staging::Stage::wait() {
  if (cl_event event = transfer.get()) check(clWaitForEvents(1, &event), "wait for a transfer");
  transfer.reset();
}

void Staging::start(Stage& stage, const std::string& name,
                    const std::function<cl_int(cl_event*)>& command) {
  device_.enqueue(name, command);
  try {
    stage.transfer = device_.mark();
  } catch (...) {
    // The next transfer must find the stage free.
    clFinish(device_.queue());
    throw;
  }
}

void Staging::write(const Buffer& target, std::size_t offset, std::size_t items,
                    std::size_t item_bytes, const Device::Fill& fill) {
  const std::vector<Range> parts = pieces({0, items}, stage_bytes / item_bytes);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Stage& stage = stages_.at(i % 2);
    stage.wait();
    for_item_pieces(parts[i], item_bytes, stage.memory.data(), fill);
    start(stage, "write", [&](cl_event* event) {
      return clEnqueueWriteBuffer(device_.queue(), target.handle(), CL_FALSE,
                                  offset + parts[i].first * item_bytes, parts[i].count * item_bytes,
                                  stage.memory.data(), 0, nullptr, event);
    });
  }
  for (Stage& stage : stages_) stage.wait();
}

void Staging::read(const Buffer& source, std::size_t items, std::size_t item_bytes,
                   const Device::Drain& drain) {
  const std::vector<Range> parts = pieces({0, items}, stage_bytes / item_bytes);
  for (std::size_t i = 0; i <= parts.size(); ++i) {
    if (i < parts.size()) {
      start(stages_.at(i % 2), "read", [&](cl_event* event) {
        return clEnqueueReadBuffer(device_.queue(), source.handle(), CL_FALSE,
                                   parts[i].first * item_bytes, parts[i].count * item_bytes,
                                   stages_.at(i % 2).memory.data(), 0, nullptr, event);
      });
    }
    if (i == 0) continue;
    Stage& stage = stages_.at((i - 1) % 2);
    stage.wait();
    for_item_pieces(parts[i - 1], item_bytes, stage.memory.data(), drain);
  }
}

}  // namespace beamcl
