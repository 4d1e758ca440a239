#include "uploader.hpp"

namespace beamcl {

Uploader::Uploader(Device& device, std::size_t item_bytes, std::size_t items_per_transfer)
    : device_(device),
      item_bytes_(item_bytes),
      items_per_transfer_(items_per_transfer),
      queue_(device.make_queue()) {
  if (device.is_cpu()) return;
  for (Stage& stage : stages_) {
    stage.pinned =
        std::make_unique<PinnedMemory>(device, queue_.get(), item_bytes * items_per_transfer);
  }
}

void Uploader::fill_in_place(const Buffer& target, std::size_t items, const Fill& fill) {
  const Mapping mapping(queue_.get(), target, items * item_bytes_);
  fill({0, items}, mapping.data());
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
    fill(piece, stage.pinned->data());
    check(
        clEnqueueWriteBuffer(queue_.get(), target.handle(), CL_FALSE, piece.first * item_bytes_,
                             piece.count * item_bytes_, stage.pinned->data(), 0, nullptr, &latest),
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
