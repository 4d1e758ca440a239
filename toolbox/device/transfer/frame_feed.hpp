#pragma once

#include "base/frames/frame_source.hpp"
#include "device/program.hpp"
#include "device/transfer/pinned_ring.hpp"

namespace beamcl {

// The OpenCL name of a real type other than float64.
std::string opencl_type(DType dtype);

// Brings batches of frames to a device, while its kernels work on the batch before. Frames cross
// the bus as they are stored: as raw integers, or still compressed.
class FrameFeed {
 public:
  static constexpr std::size_t slots = 2;

  // For sources of the form of `example`. Pixels arrive as `dtype`: the source's, or float32.
  FrameFeed(Device& device, const FrameSource& example, DType dtype, std::size_t batch);

  // An upper limit.
  static std::size_t bytes_per_frame(const Device& device, const FrameSource& example, DType dtype);

  // Commands enqueued afterwards see the frames in the buffer; none may still use this slot. Sets
  // `faults` for frames that cannot be read, and the device sets the second of each frame's two
  // ints in `status` if it finds the frame corrupt.
  const Buffer& send(std::size_t slot, const FrameSource& source, Range frames,
                     std::vector<std::string>& faults, const Buffer& status);

 private:
  struct Slot {
    Buffer frames;
    Buffer packed;
  };

  void send_from_memory(Slot& slot, const Array& stack, Range frames);
  void send_decoded(Slot& slot, const FrameSource& source, Range frames,
                    std::vector<std::string>& faults);
  // False unless the device can unpack all of these frames.
  bool send_packed(Slot& slot, const FrameSource& source, Range frames,
                   std::vector<std::string>& faults, const Buffer& status);
  // In one transfer.
  void upload(const Buffer& target, std::size_t bytes, const std::function<void(std::byte*)>& fill);

  Device& device_;
  DType dtype_;
  std::size_t pixels_;
  bool uses_host_memory_;
  std::array<Slot, slots> slots_;
  std::optional<PinnedRing> ring_;
  std::optional<Kernel> unpack_;
  bool unpacks_wrongly_ = false;
};

}  // namespace beamcl
