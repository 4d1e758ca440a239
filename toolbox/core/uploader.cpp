#include "uploader.hpp"

namespace beamcl {

Uploader::Uploader(Device& device, std::size_t item_bytes, std::size_t items_per_transfer)
    : device_(device),
      item_bytes_(item_bytes),
      items_per_transfer_(items_per_transfer),
      queue_(device.make_queue()) {
  if (device.is_cpu()) return;
  for (Stage& stage : stages_) {
    stage.pinned = device.allocate(item_bytes * items_per_transfer, CL_MEM_ALLOC_HOST_PTR);
  }
  for (Stage& stage : stages_) stage.memory = map(stage.pinned, stage.pinned.bytes());
}

Uploader::~Uploader() {
  for (const Stage& stage : stages_) {
    if (!stage.memory) continue;
    clEnqueueUnmapMemObject(queue_.get(), stage.pinned.handle(), stage.memory, 0, nullptr, nullptr);
  }
  clFinish(queue_.get());
}

void* Uploader::map(const Buffer& buffer, std::size_t bytes) {
  cl_int code = CL_SUCCESS;
  void* memory = clEnqueueMapBuffer(queue_.get(), buffer.handle(), CL_TRUE, CL_MAP_WRITE, 0, bytes,
                                    0, nullptr, nullptr, &code);
  check(code, "map a buffer");
  return memory;
}

void Uploader::fill_in_place(const Buffer& target, std::size_t items, const Fill& fill) {
  const auto unmap = [&](void* memory) {
    clEnqueueUnmapMemObject(queue_.get(), target.handle(), memory, 0, nullptr, nullptr);
    clFinish(queue_.get());
  };
  const std::unique_ptr<void, decltype(unmap)> mapped(map(target, items * item_bytes_), unmap);
  fill({0, items}, mapped.get());
}

void Uploader::upload(const Buffer& target, std::size_t items, const Fill& fill) {
  if (items == 0) return;
  if (device_.is_cpu()) return fill_in_place(target, items, fill);

  cl_event latest = nullptr;
  for (const Range piece : pieces({0, items}, items_per_transfer_)) {
    Stage& stage = stages_.at(transfers_++ % stages_.size());
    if (cl_event previous = stage.transfer.get()) {
      check(clWaitForEvents(1, &previous), "wait for an upload");
    }
    fill(piece, stage.memory);
    check(clEnqueueWriteBuffer(queue_.get(), target.handle(), CL_FALSE, piece.first * item_bytes_,
                               piece.count * item_bytes_, stage.memory, 0, nullptr, &latest),
          "upload");
    stage.transfer.reset(latest);
    check(clFlush(queue_.get()), "upload");
    if (Profiler* profiler = device_.profiler()) {
      check(clRetainEvent(latest), "time an upload");
      profiler->record("upload", Event(latest));
    }
  }
  check(clEnqueueBarrierWithWaitList(device_.queue(), 1, &latest, nullptr), "wait for an upload");
}

}  // namespace beamcl
