// A device's frames. As many as fit stay on it; the others live in pinned host memory, and take
// turns in a few berths while earlier ones are still being computed and sent back.
#pragma once

#include "counts.hpp"
#include "segment.hpp"
#include "transfer_queue.hpp"
#include "uploader.hpp"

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

  // `numbers` are the frames' in the scan. `waves` may be empty.
  void load(const Counts& counts, const Array& waves, std::span<const std::size_t> numbers);
  void download_waves(std::span<const std::size_t> numbers, Array& waves);
  // `enqueue` may use the segment's berth as `use` says.
  void visit(const Segment& segment, Use use, const std::function<void()>& enqueue);

 private:
  struct Home {
    std::unique_ptr<PinnedMemory> waves;
    std::unique_ptr<PinnedMemory> counts;
  };
  struct Turn {
    const Segment* waves_of = nullptr;
    const Segment* counts_of = nullptr;
    // The end of all that uses the berth.
    Event vacated;
  };

  std::uint64_t resident_bytes(std::size_t frames) const;
  void add_resident(std::size_t frames);
  void add_streamed(Range frames, std::size_t batch, std::size_t berths);
  std::size_t streamed_index(const Segment& segment) const;
  void settle();

  Device& device_;
  const Problem& problem_;
  const Layout& layout_;
  std::size_t wave_bytes_;
  std::size_t count_bytes_;
  Uploader uploader_;
  std::optional<TransferQueue> up_;
  std::optional<TransferQueue> down_;
  std::size_t resident_ = 0;
  std::vector<Segment> segments_;
  std::vector<Home> homes_;
  std::vector<Turn> turns_;
};

}  // namespace beamcl::ptycho
