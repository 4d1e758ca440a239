#include "ptycho/data/frame_store.hpp"

#include <utility>

#include "base/memory/host_memory.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

// One is filled, one is computed, and one is sent back.
constexpr std::size_t most_slots = 3;
constexpr std::uint64_t most_slot_bytes = 128 << 20;

// The largest number up to `most` that passes, if all below it do; or 0.
std::size_t largest_passing(std::size_t most, const std::function<bool(std::size_t)>& passes) {
  std::size_t least = 0;
  while (least < most) {
    const std::size_t middle = least + (most - least + 1) / 2;
    passes(middle) ? least = middle : most = middle - 1;
  }
  return least;
}

std::size_t frames_per_transfer(const Device& device, std::size_t frames, std::size_t frame_bytes) {
  const DeviceInfo& info = device.info();
  const auto bytes = std::min<std::uint64_t>({16 << 20, info.memory / 64, info.max_allocation});
  return std::clamp<std::size_t>(bytes / frame_bytes, 1, frames);
}

// In 16 bits, Counts::masked wraps to 65535.
template <class Stored>
void pack_counts(const Counts& counts, std::size_t pixels, const Layout& layout,
                 std::span<const std::size_t> frames, Stored* packed) {
  const std::size_t slots = layout.pixel_in_slot.size();
  parallel_for(frames.size(), [&](Range part) {
    std::vector<float> frame(pixels + 1, Counts::masked);
    for (std::size_t i = part.first; i < part.end(); ++i) {
      counts.read(frames[i], {0, pixels}, frame.data());
      using Step = std::conditional_t<std::is_integral_v<Stored>, int, float>;
      std::transform(
          layout.pixel_in_slot.begin(), layout.pixel_in_slot.end(), packed + i * slots,
          [&](auto pixel) { return static_cast<Stored>(static_cast<Step>(frame[pixel])); });
    }
  });
}

}  // namespace

FrameStore::FrameStore(Device& device, const Problem& problem, const Layout& layout)
    : device_(device),
      problem_(problem),
      layout_(layout),
      wave_bytes_(Segment::stack_bytes(problem, layout)),
      count_bytes_(Segment::measured_bytes(problem, layout)),
      ring_(device, count_bytes_ * frames_per_transfer(device, problem.frames, count_bytes_)) {}

FrameStore::~FrameStore() {
  for (const auto* queue : {&up_, &down_}) {
    if (*queue) clFinish((*queue)->handle());
  }
}

std::size_t FrameStore::frames_per_segment() const {
  // The second axis of a grid takes no more on some GPUs.
  const std::size_t most_frames = std::min(65535 / problem_.options.modes, layout_.most_frames);
  const std::uint64_t bytes = std::min<std::uint64_t>(
      std::uint64_t{device_.is_cpu() ? 512U : 2048U} * std::clamp<std::size_t>(layout_.waves, 1, 4)
          << 20,
      device_.info().max_allocation);
  return std::clamp<std::size_t>(bytes / std::max(wave_bytes_, count_bytes_), 1, most_frames);
}

std::uint64_t FrameStore::resident_bytes(std::size_t frames) const {
  std::uint64_t bytes = 0;
  for (const Range piece : pieces({0, frames}, frames_per_segment())) {
    bytes += SegmentBuffers::bytes_for(problem_, layout_, piece.count) +
             Segment::table_bytes(problem_, layout_, piece.count);
  }
  return bytes;
}

std::size_t FrameStore::capacity(std::size_t frames) const {
  return largest_passing(
      frames, [&](std::size_t some) { return resident_bytes(some) <= device_.fillable_memory(); });
}

void FrameStore::allocate(std::size_t frames) {
  if (capacity(frames) == frames) return add_resident(frames);
  const std::uint64_t room = device_.fillable_memory();
  const std::size_t batch = std::max<std::size_t>(
      1, largest_passing(std::min(frames, frames_per_segment()), [&](std::size_t some) {
        return SegmentBuffers::bytes_for(problem_, layout_, some) <=
               std::min(room / 24, most_slot_bytes);
      }));
  const auto bytes_with = [&](std::size_t resident, std::size_t slots) {
    return resident_bytes(resident) + slots * SegmentBuffers::bytes_for(problem_, layout_, batch) +
           ceil_div(frames - resident, batch) * Segment::table_bytes(problem_, layout_, batch);
  };
  const std::size_t slots =
      largest_passing(most_slots, [&](std::size_t some) { return bytes_with(0, some) <= room; });
  if (slots == 0) {
    fail<DeviceMemoryError>(
        "too little device memory: even with one frame at a time {} is needed, and device {} has "
        "{}.\nAllow more memory, or add devices.",
        size_text(device_.info().memory - room + bytes_with(0, 1)), device_.info().id,
        size_text(device_.info().memory));
  }
  const std::size_t resident = largest_passing(
      frames - 1, [&](std::size_t some) { return bytes_with(some, slots) <= room; });
  add_resident(resident);
  add_streamed({resident, frames - resident}, batch, slots);
}

void FrameStore::add_resident(std::size_t frames) {
  resident_ = frames;
  for (const Range piece : pieces({0, frames}, frames_per_segment())) {
    segments_.emplace_back(device_, problem_, layout_, piece,
                           SegmentBuffers(device_, problem_, layout_, piece.count));
  }
}

void FrameStore::add_streamed(Range frames, std::size_t batch, std::size_t slots) {
  const std::uint64_t host_bytes = frames.count * (wave_bytes_ + count_bytes_);
  const std::uint64_t usable = usable_memory(problem_.processes.place().local_count);
  if (host_bytes > usable) {
    fail<DeviceMemoryError>(
        "too little memory: {} frames that device {} cannot hold need {} on the host, which has "
        "{}.\nRun on more machines, or leave frames out.",
        frames.count, device_.info().id, size_text(host_bytes), size_text(usable));
  }
  problem_.log.info("device {} holds {} frames, and {} more stream through it", device_.info().id,
                    resident_, frames.count);
  cl_command_queue queue = up_.emplace(device_).handle();
  down_.emplace(device_);
  const auto pin = [&](std::size_t bytes) {
    return std::make_unique<PinnedMemory>(queue, device_.allocate_on_host(bytes));
  };
  std::vector<SegmentBuffers> shared;
  while (shared.size() < slots) shared.emplace_back(device_, problem_, layout_, batch);
  slots_.resize(slots);
  for (const Range piece : pieces(frames, batch)) {
    segments_.emplace_back(device_, problem_, layout_, piece, shared[host_copies_.size() % slots]);
    HostCopy& host_copy = host_copies_.emplace_back();
    if (wave_bytes_ > 0) host_copy.waves = pin(piece.count * wave_bytes_);
    host_copy.counts = pin(piece.count * count_bytes_);
  }
}

std::size_t FrameStore::streamed_index(const Segment& segment) const {
  return host_copies_.size() - (&segments_.back() - &segment) - 1;
}

void FrameStore::settle() {
  device_.finish();
  for (const StreamingSlot& slot : slots_) wait_for(slot.vacated);
}

void FrameStore::renew_tables() {
  settle();
  for (Segment& segment : segments_) {
    segment.tiles = {};
    segment = Segment(device_, problem_, layout_, segment.frames, SegmentBuffers(segment));
  }
}

void FrameStore::load_counts(const Counts& counts, std::span<const std::size_t> numbers) {
  settle();
  for (StreamingSlot& slot : slots_) slot = {};
  for (const Segment& segment : segments_) {
    const auto pack = [&](Range frames, void* packed) {
      const auto some = numbers.subspan(segment.frames.first + frames.first, frames.count);
      const std::size_t pixels = problem_.frame_pixels();
      problem_.small_counts
          ? pack_counts(counts, pixels, layout_, some, static_cast<cl_ushort*>(packed))
          : pack_counts(counts, pixels, layout_, some, static_cast<float*>(packed));
    };
    stays(segment)
        ? ring_.upload(*segment.measured, segment.frames.count, count_bytes_, pack)
        : pack({0, segment.frames.count}, host_copies_[streamed_index(segment)].counts->data());
  }
}

std::span<float> FrameStore::waves_on_host(const Segment& segment) const {
  const PinnedMemory& waves = *host_copies_[streamed_index(segment)].waves;
  return {static_cast<float*>(waves.data()), waves.bytes() / sizeof(float)};
}

void FrameStore::write_waves(const WaveStep& pack) {
  settle();
  for (StreamingSlot& slot : slots_) slot.waves_of = nullptr;
  for (const Segment& segment : segments_) {
    Array staged(DType::float32, {stays(segment) ? segment.stack->bytes() / sizeof(float) : 0});
    pack(segment.frames, stays(segment) ? staged.values<float>() : waves_on_host(segment));
    device_.write(*segment.stack, staged);
  }
}

void FrameStore::read_waves(const WaveStep& unpack) {
  settle();
  for (const Segment& segment : segments_) {
    Array staged = device_.read(*segment.stack, DType::float32,
                                {stays(segment) ? segment.stack->bytes() / sizeof(float) : 0});
    unpack(segment.frames, stays(segment) ? staged.values<float>() : waves_on_host(segment));
  }
}

void FrameStore::visit(const Segment& segment, Use use, const std::function<void()>& enqueue) {
  if (stays(segment)) return enqueue();
  const HostCopy& host_copy = host_copies_[streamed_index(segment)];
  StreamingSlot& slot = slots_[streamed_index(segment) % slots_.size()];
  const auto bring = [&](const PinnedMemory& from, const Buffer& to, const Segment*& holder) {
    if (std::exchange(holder, &segment) != &segment)
      device_.wait_for(up_.value().upload(from.data(), to, from.bytes(), slot.vacated));
  };
  if (use.reads_counts) bring(*host_copy.counts, *segment.measured, slot.counts_of);
  if (use.reads_waves) bring(*host_copy.waves, *segment.stack, slot.waves_of);
  device_.wait_for(slot.vacated);
  enqueue();
  slot.vacated = device_.mark();
  if (!use.writes_waves) return;
  slot.waves_of = &segment;
  slot.vacated = down_.value().download(*segment.stack, host_copy.waves->data(),
                                        host_copy.waves->bytes(), slot.vacated);
}

}  // namespace beamcl::ptycho
