#pragma once

#include <array>

#include "partition.hpp"
#include "pinned_memory.hpp"

namespace beamcl {

// Uploads through two pinned buffers on a queue of its own: the host fills one while the other
// crosses the bus and earlier kernels run. On a CPU the host fills the target itself.
class Uploader {
 public:
  // Writes the given items to `destination`.
  using Fill = std::function<void(Range items, void* destination)>;

  Uploader(Device& device, std::size_t item_bytes, std::size_t items_per_transfer);

  std::size_t items_per_transfer() const { return items_per_transfer_; }
  // Commands enqueued afterwards see the data. None enqueued before may still use `target`.
  void upload(const Buffer& target, std::size_t items, const Fill& fill);

 private:
  struct Stage {
    std::unique_ptr<PinnedMemory> pinned;
    Event transfer;
  };

  void fill_in_place(const Buffer& target, std::size_t items, const Fill& fill);

  Device& device_;
  std::size_t item_bytes_;
  std::size_t items_per_transfer_;
  Owned<cl_command_queue> queue_;
  std::array<Stage, 2> stages_;
  std::size_t transfers_ = 0;
};

}  // namespace beamcl
