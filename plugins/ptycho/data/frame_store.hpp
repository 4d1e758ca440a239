// A device's frames. As many as fit stay on it; the others live in pinned host memory, and take
// turns in a few slots while earlier ones are still being computed and sent back.
#pragma once

#include "device/transfer/pinned_ring.hpp"
#include "device/transfer/transfer_queue.hpp"
#include "ptycho/data/counts.hpp"
#include "ptycho/data/segment.hpp"

namespace beamcl::ptycho {

class FrameStore {
 public:
  // What a visit does with a segment.
  struct Use {
    bool reads_counts = false;
    bool reads_waves = false;
    bool writes_waves = false;
  };

  // Holds no frames yet.
  FrameStore(Device& device, const Problem& problem, const Layout& layout);
  FrameStore(const FrameStore&) = delete;
  FrameStore& operator=(const FrameStore&) = delete;
  ~FrameStore();

  std::size_t frames_per_segment() const;
  // How many of so many frames the device's free memory holds.
  std::size_t capacity(std::size_t frames) const;
  // Takes all the memory that it needs and may. Throws DeviceMemoryError if even one frame at a
  // time is too much.
  void allocate(std::size_t frames);

  // Those that stay come first.
  std::vector<Segment>& segments() { return segments_; }
  bool stays(const Segment& segment) const { return segment.frames.first < resident_; }
  std::size_t resident_frames() const { return resident_; }

  // After the object's shape has changed. The frames must then be placed and loaded again.
  void renew_tables();

  // `numbers` are the frames' in the scan.
  void load_counts(const Counts& counts, std::span<const std::size_t> numbers);
  // The solver makes or takes each segment's waves, in its kernels' order.
  using WaveStep = std::function<void(Range frames, std::span<float> packed)>;
  void write_waves(const WaveStep& pack);
  void read_waves(const WaveStep& unpack);
  // `enqueue` may use the segment's buffers as `use` says.
  void visit(const Segment& segment, Use use, const std::function<void()>& enqueue);

 private:
  struct HostCopy {
    std::unique_ptr<PinnedMemory> waves;
    std::unique_ptr<PinnedMemory> counts;
  };
  struct StreamingSlot {
    const Segment* waves_of = nullptr;
    const Segment* counts_of = nullptr;
    // The end of all that uses the slot.
    Event vacated;
  };

  std::uint64_t resident_bytes(std::size_t frames) const;
  void add_resident(std::size_t frames);
  void add_streamed(Range frames, std::size_t batch, std::size_t slots);
  std::size_t streamed_index(const Segment& segment) const;
  std::span<float> waves_on_host(const Segment& segment) const;
  void settle();

  Device& device_;
  const Problem& problem_;
  const Layout& layout_;
  std::size_t wave_bytes_;
  std::size_t count_bytes_;
  PinnedRing ring_;
  std::optional<TransferQueue> up_;
  std::optional<TransferQueue> down_;
  std::size_t resident_ = 0;
  std::vector<Segment> segments_;
  std::vector<HostCopy> host_copies_;
  std::vector<StreamingSlot> slots_;
};

}  // namespace beamcl::ptycho
