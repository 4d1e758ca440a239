// The part of a probe's or an object's sums that other ranks add to.
#pragma once

#include "device/program.hpp"
#include "device/transfer/pinned_memory.hpp"
#include "device/transfer/transfer_queue.hpp"
#include "ptycho/data/regions.hpp"

namespace beamcl::ptycho {

class SharedSums {
 public:
  // `program` is ptycho_update.cl, and `plane` the size of each plane of the sums.
  SharedSums(Device& device, const Program& program, Overlaps overlaps, std::size_t plane,
             bool syncs_rarely);

  const std::vector<std::int32_t>& pixels() const { return overlaps_.pixels; }

  // Kernels that are enqueued between these two run during the exchange. They must leave the shared
  // pixels alone. With rare exchanges, the values there go back to what all ranks last agreed on.
  void start(const Buffer& sums);
  void finish(Communicator& ranks, const Buffer& sums, const Buffer& values);

  // For rare exchanges. The values are those that all ranks hold.
  void agree_on(const Buffer& values);

 private:
  Grid grid() const { return Grid::covering(pixels().size(), device_.group_size(256)); }

  Device& device_;
  Overlaps overlaps_;
  std::size_t plane_;
  bool syncs_rarely_;
  Kernel pack_;
  Kernel unpack_;
  Kernel keep_;
  Buffer pixels_;
  Buffer packed_;
  Buffer agreed_;
  TransferQueue queue_;
  PinnedMemory on_host_;
  Event arrival_;
};

}  // namespace beamcl::ptycho
