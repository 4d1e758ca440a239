// Large transfers between ordinary memory and a device. A driver copies them on one core; here all
// cores fill or empty one pinned buffer while the other crosses the bus.
#pragma once

#include <array>

#include "partition.hpp"
#include "pinned_memory.hpp"

namespace beamcl {

class Staging {
 public:
  // Below this, the driver is as quick.
  static constexpr std::size_t least_bytes = 2 << 20;

  explicit Staging(Device& device);

  // As Device::write_items and Device::read_items.
  void write(const Buffer& target, std::size_t offset, std::size_t items, std::size_t item_bytes,
             const Device::Fill& fill);
  void read(const Buffer& source, std::size_t items, std::size_t item_bytes,
            const Device::Drain& drain);

 private:
  struct Stage {
    void wait();

    PinnedMemory memory;
    Event transfer;
  };
  void start(Stage& stage, const std::string& name,
             const std::function<cl_int(cl_event*)>& command);

  Device& device_;
  std::array<Stage, 2> stages_;
};

// Calls work(some of `items`, where they are) on all cores, given where the first is.
void for_item_pieces(Range items, std::size_t item_bytes, void* first, const Device::Fill& work);

}  // namespace beamcl
