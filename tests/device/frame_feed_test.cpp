// The device's bitshuffle-LZ4 decoder, against chunks that liblz4 made and judges.
#include "device/transfer/frame_feed.hpp"

#include <lz4.h>

#include <cstring>

#include "base/text.hpp"
#include "tests/support/support.hpp"

namespace beamcl::test {
namespace {

constexpr std::size_t block_bytes = FrameSource::packed_block_bytes;

std::string shuffled(std::string_view plain, std::size_t width) {
  const std::size_t count = plain.size() / width;
  std::string planes(plain.size(), 0);
  for (std::size_t bit = 0; bit < 8 * plain.size(); ++bit) {
    const std::size_t to = bit % (8 * width) * count + bit / (8 * width);
    planes[to / 8] = char(planes[to / 8] | (plain[bit / 8] >> bit % 8 & 1) << to % 8);
  }
  return planes;
}

class PackedFrames : public FrameSource {
 public:
  explicit PackedFrames(const Array& stack) : stack_(stack) {
    const std::size_t width = element_bytes(dtype());
    for (std::size_t frame = 0; frame < count(); ++frame) {
      const Array image = slice(stack, frame);
      const std::string_view plain(static_cast<const char*>(image.data()), image.size() * width);
      const std::string_view whole = plain.substr(0, image.size() / 8 * 8 * width);
      auto& parts = blocks.emplace_back();
      for (std::size_t at = 0; at < whole.size(); at += block_bytes) {
        const std::string planes = shuffled(whole.substr(at, block_bytes), width);
        std::string packed(2 * block_bytes, 0);
        packed.resize(LZ4_compress_default(planes.data(), packed.data(), int(planes.size()),
                                           int(packed.size())));
        parts.push_back(packed);
      }
      tails_.emplace_back(plain.substr(whole.size()));
    }
  }

  std::size_t count() const override { return stack_.shape()[0]; }
  Shape shape() const override { return {stack_.shape()[1], stack_.shape()[2]}; }
  DType dtype() const override { return stack_.dtype(); }
  std::string name(std::size_t) const override { return "frame"; }
  void read(std::size_t, void*) const override { throw FileError("decoded on the host"); }

  std::size_t packed_bytes(std::size_t frame) const override {
    return 4 * blocks[frame].size() + joined(blocks[frame], "").size() + tails_[frame].size();
  }

  void read_packed(std::size_t frame, std::span<std::byte> chunk,
                   std::span<std::uint32_t> offsets) const override {
    std::string bytes;
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      offsets[i] = static_cast<std::uint32_t>(bytes.size());
      bytes += i < blocks[frame].size() ? "size" + blocks[frame][i] : tails_[frame];
    }
    std::memcpy(chunk.data(), bytes.data(), chunk.size());
  }

  std::vector<std::vector<std::string>> blocks;

 private:
  Array stack_;
  std::vector<std::string> tails_;
};

// Stretches of noise, of one value and of short patterns give every kind of LZ4 sequence.
Array mixed_frames(DType dtype, const Shape& shape) {
  std::mt19937 random(1);
  Array frames(dtype, shape);
  const std::size_t width = element_bytes(dtype);
  const std::span bytes(static_cast<std::uint8_t*>(frames.data()), frames.size() * width);
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t period = width * (1 + random() % 300);
    const std::size_t kind = random() % 4;
    for (const std::size_t end = std::min(bytes.size(), at + random() % 9000); at < end; ++at) {
      const std::array<std::size_t, 4> values{random(), 255, at % width ? 0 : random() % 9,
                                              at % period};
      bytes[at] = static_cast<std::uint8_t>(values.at(kind));
    }
  }
  return frames;
}

struct Unpacked {
  explicit Unpacked(const PackedFrames& source)
      : frames(source.dtype(), {source.count(), source.shape()[0], source.shape()[1]}),
        status(2 * source.count()) {
    const ScopedDeviceLimits limits(as_small_gpu);
    const auto device = open_device();
    const Buffer flags = device->allocate_copy(status);
    FrameFeed feed(*device, source, source.dtype(), source.count());
    std::vector<std::string> faults(source.count());
    const Buffer& pixels = feed.send(0, source, {0, source.count()}, faults, flags);
    device->read_bytes(pixels, {static_cast<std::byte*>(frames.data()), pixels.bytes()});
    device->read(flags, status);
    EXPECT_EQ(joined(faults, ""), "");
  }

  bool is_corrupt(std::size_t frame) const { return status[2 * frame + 1] != 0; }
  bool has(std::size_t frame, const Array& stack) const {
    const Array image = slice(stack, frame);
    return std::memcmp(slice(frames, frame).data(), image.data(),
                       image.size() * element_bytes(image.dtype())) == 0;
  }

  Array frames;
  std::vector<std::int32_t> status;
};

TEST(FrameFeed, UnpacksEveryWidthWithShortBlocksAndTails) {
  for (const DType dtype : {DType::uint8, DType::int16, DType::uint32, DType::int64}) {
    for (const Shape& shape : {Shape{3, 131, 157}, Shape{2, 128, 128}}) {
      const Array stack = mixed_frames(dtype, shape);
      const Unpacked unpacked{PackedFrames(stack)};
      for (std::size_t frame = 0; frame < shape[0]; ++frame) {
        EXPECT_TRUE(!unpacked.is_corrupt(frame) && unpacked.has(frame, stack)) << dtype_name(dtype);
      }
    }
  }
}

TEST(FrameFeed, FlagsCorruptBlocksAndLeavesTheirNeighboursAlone) {
  const Array stack = mixed_frames(DType::uint32, {601, 64, 64});
  PackedFrames source(stack);
  std::mt19937 random(2);
  std::vector<bool> is_refused(source.count());
  for (std::size_t frame = 1; frame < source.count(); frame += 2) {
    std::string& block = source.blocks[frame][random() % 2];
    const std::size_t at = random() % block.size();
    if (frame % 8 == 1) block.resize(at + 1);
    if (frame % 8 == 3) block.replace(at, std::string::npos, 50, '\xff');
    if (frame % 8 == 5) block[at] = char(random());
    if (frame % 8 == 7) std::generate(block.begin(), block.end(), std::ref(random));
    std::string planes(block_bytes, 0);
    is_refused[frame] = LZ4_decompress_safe(block.data(), planes.data(), int(block.size()),
                                            block_bytes) != block_bytes;
  }
  const Unpacked unpacked(source);
  EXPECT_GT(std::count(is_refused.begin(), is_refused.end(), true), 200);
  for (std::size_t frame = 0; frame < source.count(); ++frame) {
    EXPECT_EQ(unpacked.is_corrupt(frame), is_refused[frame]) << frame;
    EXPECT_TRUE(frame % 2 == 1 || unpacked.has(frame, stack)) << frame;
  }
}

}  // namespace
}  // namespace beamcl::test
