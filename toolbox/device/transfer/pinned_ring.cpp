#include "device/transfer/pinned_ring.hpp"

#include <utility>

namespace beamcl {

PinnedRing::PinnedRing(Device& device, std::size_t stage_bytes, TransferQueue::Order order)
    : device_(device), stage_bytes_(stage_bytes), queue_(device, order) {
  if (device.is_cpu()) return;
  for (Stage& stage : stages_) {
    stage.memory =
        queue_.is_beside_kernels()
            ? std::make_unique<PinnedMemory>(device, queue_.handle(), stage_bytes)
            : std::make_unique<PinnedMemory>(queue_.handle(), device.allocate_on_host(stage_bytes));
  }
}

PinnedRing::Stage& PinnedRing::next_free_stage() {
  Stage& stage = stages_.at(transfers_++ % stages_.size());
  wait_for(stage.transfer);
  return stage;
}

void PinnedRing::start(Stage& stage, const std::function<Event()>& transfer) {
  try {
    stage.transfer = transfer();
  } catch (...) {
    // It may have begun, and the next transfer must find the stage free.
    clFinish(queue_.handle());
    throw;
  }
}

void PinnedRing::wait() {
  for (Stage& stage : stages_) {
    wait_for(stage.transfer);
    stage.transfer.reset();
  }
}

void PinnedRing::upload(const Buffer& target, std::size_t items, std::size_t item_bytes,
                        const Step& fill, std::size_t offset) {
  if (items == 0) return;
  if (device_.is_cpu()) {
    const Mapping mapping(queue_.handle(), target, offset + items * item_bytes);
    return fill({0, items}, static_cast<char*>(mapping.data()) + offset);
  }
  const Event* latest = nullptr;
  for (const Range piece : pieces({0, items}, stage_bytes_ / item_bytes)) {
    Stage& stage = next_free_stage();
    fill(piece, stage.memory->data());
    start(stage, [&] {
      return queue_.upload(stage.memory->data(), target, piece.count * item_bytes, {},
                           offset + piece.first * item_bytes);
    });
    latest = &stage.transfer;
  }
  if (latest && queue_.is_beside_kernels()) device_.wait_for(*latest);
}

void PinnedRing::download(const Buffer& source, std::size_t items, std::size_t item_bytes,
                          const Step& drain, std::size_t offset) {
  const auto request = [&](Range piece) {
    Stage& stage = next_free_stage();
    start(stage, [&] {
      return queue_.download(source, stage.memory->data(), piece.count * item_bytes, {},
                             offset + piece.first * item_bytes);
    });
    return &stage;
  };
  const std::vector<Range> all = pieces({0, items}, stage_bytes_ / item_bytes);
  const Stage* next = all.empty() ? nullptr : request(all[0]);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Stage& stage = *std::exchange(next, i + 1 < all.size() ? request(all[i + 1]) : nullptr);
    wait_for(stage.transfer);
    drain(all[i], stage.memory->data());
  }
}

}  // namespace beamcl
