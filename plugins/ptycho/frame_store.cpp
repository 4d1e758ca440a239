#include "frame_store.hpp"

#include <utility>

#include "host_memory.hpp"
#include "parallel.hpp"

namespace beamcl::ptycho {
namespace {

// One is filled, one is computed, and one is sent back.
constexpr std::size_t most_berths = 3;
constexpr std::uint64_t most_berth_bytes = 128 << 20;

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
      uploader_(device, count_bytes_, frames_per_transfer(device, problem.frames, count_bytes_)) {}

FrameStore::~FrameStore() {
  for (const auto* queue : {&up_, &down_}) {
    if (*queue) clFinish((*queue)->handle());
  }
}

std::size_t FrameStore::frames_per_segment() const {
  // The second axis of a grid takes no more on some GPUs.
  const std::size_t most_frames = 65535 / problem_.options.modes;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(std::uint64_t{device_.is_cpu() ? 512U : 2048U} *
                                      std::min<std::size_t>(problem_.options.waves(), 4)
                                  << 20,
                              device_.info().max_allocation);
  return std::clamp<std::size_t>(bytes / std::max(wave_bytes_, count_bytes_), 1, most_frames);
}

std::uint64_t FrameStore::resident_bytes(std::size_t frames) const {
  std::uint64_t bytes = 0;
  for (const Range piece : pieces({0, frames}, frames_per_segment())) {
    bytes += Berth::bytes_for(problem_, layout_, piece.count) +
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
        return Berth::bytes_for(problem_, layout_, some) <= std::min(room / 24, most_berth_bytes);
      }));
  const auto bytes_with = [&](std::size_t resident, std::size_t berths) {
    return resident_bytes(resident) + berths * Berth::bytes_for(problem_, layout_, batch) +
           ceil_div(frames - resident, batch) * Segment::table_bytes(problem_, layout_, batch);
  };
  const std::size_t berths =
      largest_passing(most_berths, [&](std::size_t some) { return bytes_with(0, some) <= room; });
  if (berths == 0) {
    fail<DeviceMemoryError>(
        "too little device memory: even with one frame at a time {} is needed, and device {} has "
        "{}.\nAllow more memory, or add devices.",
        size_text(device_.info().memory - room + bytes_with(0, 1)), device_.info().id,
        size_text(device_.info().memory));
  }
  const std::size_t resident = largest_passing(
      frames - 1, [&](std::size_t some) { return bytes_with(some, berths) <= room; });
  add_resident(resident);
  add_streamed({resident, frames - resident}, batch, berths);
}

void FrameStore::add_resident(std::size_t frames) {
  resident_ = frames;
  for (const Range piece : pieces({0, frames}, frames_per_segment())) {
    segments_.emplace_back(device_, problem_, layout_, piece,
                           Berth(device_, problem_, layout_, piece.count));
  }
}

void FrameStore::add_streamed(Range frames, std::size_t batch, std::size_t berths) {
  const std::uint64_t host_bytes = frames.count * (wave_bytes_ + count_bytes_);
  if (host_bytes > usable_memory()) {
    fail<DeviceMemoryError>(
        "too little memory: {} frames that device {} cannot hold need {} on the host, which has "
        "{}.\nRun on more machines, or leave frames out.",
        frames.count, device_.info().id, size_text(host_bytes), size_text(usable_memory()));
  }
  problem_.log.info("device {} holds {} frames, and {} more stream through it", device_.info().id,
                    resident_, frames.count);
  cl_command_queue queue = up_.emplace(device_).handle();
  down_.emplace(device_);
  const auto pin = [&](std::size_t bytes) {
    return std::make_unique<PinnedMemory>(queue, device_.allocate_on_host(bytes));
  };
  std::vector<Berth> shared;
  while (shared.size() < berths) shared.emplace_back(device_, problem_, layout_, batch);
  turns_.resize(berths);
  for (const Range piece : pieces(frames, batch)) {
    segments_.emplace_back(device_, problem_, layout_, piece, shared[homes_.size() % berths]);
    Home& home = homes_.emplace_back();
    home.waves = pin(piece.count * wave_bytes_);
    home.counts = pin(piece.count * count_bytes_);
  }
}

std::size_t FrameStore::streamed_index(const Segment& segment) const {
  return homes_.size() - (&segments_.back() - &segment) - 1;
}

void FrameStore::settle() {
  device_.finish();
  for (const Turn& turn : turns_) wait_for(turn.vacated);
}

void FrameStore::load(const Counts& counts, const Array& waves,
                      std::span<const std::size_t> numbers) {
  settle();
  for (Turn& turn : turns_) turn = {};
  for (const Segment& segment : segments_) {
    const auto pack = [&](Range frames, void* packed) {
      const auto some = numbers.subspan(segment.frames.first + frames.first, frames.count);
      const std::size_t pixels = problem_.frame_pixels();
      problem_.small_counts
          ? pack_counts(counts, pixels, layout_, some, static_cast<cl_ushort*>(packed))
          : pack_counts(counts, pixels, layout_, some, static_cast<float*>(packed));
    };
    if (!stays(segment)) {
      const Home& home = homes_[streamed_index(segment)];
      pack({0, segment.frames.count}, home.counts->data());
      if (waves.size() > 0) segment.pack_waves(waves, numbers, home.waves->data());
      continue;
    }
    if (waves.size() > 0) {
      Array staged(DType::uint8, {segment.stack->bytes()});
      segment.pack_waves(waves, numbers, staged.data());
      device_.write_bytes(*segment.stack, std::as_bytes(staged.values<std::uint8_t>()));
    }
    uploader_.upload(*segment.measured, segment.frames.count, pack);
  }
}

void FrameStore::download_waves(std::span<const std::size_t> numbers, Array& waves) {
  settle();
  for (const Segment& segment : segments_) {
    Array staged(DType::uint8, {stays(segment) ? segment.stack->bytes() : 0});
    device_.read_bytes(*segment.stack, std::as_writable_bytes(staged.values<std::uint8_t>()));
    segment.unpack_waves(
        stays(segment) ? staged.data() : homes_[streamed_index(segment)].waves->data(), numbers,
        waves);
  }
}

void FrameStore::visit(const Segment& segment, Use use, const std::function<void()>& enqueue) {
  if (stays(segment)) return enqueue();
  const Home& home = homes_[streamed_index(segment)];
  Turn& turn = turns_[streamed_index(segment) % turns_.size()];
  const auto bring = [&](const PinnedMemory& from, const Buffer& to, const Segment*& holder) {
    if (std::exchange(holder, &segment) != &segment)
      device_.wait_for(up_.value().upload(from.data(), to, from.bytes(), turn.vacated));
  };
  if (use.reads_counts) bring(*home.counts, *segment.measured, turn.counts_of);
  if (use.reads_waves) bring(*home.waves, *segment.stack, turn.waves_of);
  device_.wait_for(turn.vacated);
  enqueue();
  turn.vacated = device_.mark();
  if (!use.writes_waves) return;
  turn.waves_of = &segment;
  turn.vacated =
      down_.value().download(*segment.stack, home.waves->data(), home.waves->bytes(), turn.vacated);
}

}  // namespace beamcl::ptycho
