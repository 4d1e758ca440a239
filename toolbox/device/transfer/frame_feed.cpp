#include "device/transfer/frame_feed.hpp"
#include "device/arrays/device_frames.hpp"

#include <bit>
#include <cstring>

#include "base/elements.hpp"
#include "base/memory/streaming_copy.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "device/verdicts.hpp"
#include "kernels/device/transfer/bitshuffle_lz4.cl.hpp"

namespace beamcl {
namespace {

// Small transfers let a lone frame's copy overlap its own crossing. Large ones, which have left the
// caches by then, suit a stack.
constexpr std::size_t small_transfer_bytes = std::size_t{4608} << 10;
constexpr std::size_t large_transfer_bytes = 4 * small_transfer_bytes;
constexpr std::size_t unpack_group = 64;

void copy_pixels(const Array& source, Range part, DType dtype, void* target,
                 bool past_caches = false) {
  const auto* first =
      static_cast<const std::byte*>(source.data()) + part.first * element_bytes(source.dtype());
  if (dtype == source.dtype()) {
    if (past_caches) return streaming_copy(target, first, part.count * element_bytes(dtype));
    std::memcpy(target, first, part.count * element_bytes(dtype));
    return;
  }
  with_element_type(source.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::copy_n(source.values<T>().data() + part.first, part.count, static_cast<float*>(target));
    }
  });
}

// On all cores. A frame's error does not stop the others.
void for_each_frame(Range frames, std::vector<std::string>& faults,
                    const std::function<void(std::size_t)>& read) {
  parallel_each(frames.count, [&](std::size_t i) {
    try {
      read(i);
    } catch (const Error& error) {
      faults[i] = error.what();
    }
  });
}

bool can_use_host_memory(const Device& device, const FrameSource& source, DType dtype) {
  return device.is_cpu() && source.array() && source.dtype() == dtype;
}

// Whether the buffer starts with this frame as the host decodes it. A corrupt or blank frame proves
// nothing.
std::optional<bool> matches_host(Device& device, const Buffer& unpacked, const FrameSource& source,
                                 std::size_t frame) {
  Array expected;
  try {
    expected = read_frame(source, frame);
  } catch (const Error&) {
    return std::nullopt;
  }
  const Array found = device.read(unpacked, source.dtype(), source.shape());
  if (std::memcmp(found.data(), expected.data(), found.bytes()) != 0) return false;
  const std::string_view bytes(static_cast<const char*>(found.data()), found.bytes());
  return bytes.find_first_not_of(bytes[0]) == bytes.npos ? std::nullopt : std::optional(true);
}

}  // namespace

std::string opencl_type(DType dtype) {
  static constexpr std::array names{"uchar", "char",  "ushort", "short", "uint",
                                    "int",   "ulong", "long",   "float"};
  return names.at(static_cast<std::size_t>(dtype));
}

FrameFeed::FrameFeed(Device& device, const FrameSource& example, DType dtype, std::size_t batch)
    : device_(device),
      dtype_(dtype),
      pixels_(element_count(example.shape())),
      uses_host_memory_(can_use_host_memory(device, example, dtype)) {
  if (uses_host_memory_) return;
  const std::size_t width = element_bytes(dtype);
  for (Slot& slot : slots_) slot.frames = device.allocate(batch * pixels_ * width);
  if (!example.array()) return;
  const bool is_stack = batch * pixels_ * width >= 2 * large_transfer_bytes;
  const std::size_t transfer_bytes = is_stack ? large_transfer_bytes : small_transfer_bytes;
  ring_.emplace(device, std::min(batch * pixels_ * width, transfer_bytes));
}

// Each slot has its frames. A GPU also has two pinned stages, and from files each slot's chunks.
std::size_t FrameFeed::bytes_per_frame(const Device& device, const FrameSource& example,
                                       DType dtype) {
  const std::size_t copies = device.is_cpu() ? 2 : (example.array() ? 4 : 6);
  return copies * element_count(example.shape()) * element_bytes(dtype);
}

const Buffer& FrameFeed::send(std::size_t slot, const FrameSource& source, Range frames,
                              std::vector<std::string>& faults, const Buffer& status) {
  Slot& target = slots_.at(slot);
  const auto* const resident = dynamic_cast<const DeviceFrames*>(&source);
  if (resident && resident->on_device().is_on(device_) && source.dtype() == dtype_) {
    const std::size_t bytes = pixels_ * element_bytes(dtype_);
    device_.copy(resident->on_device().buffer_for(device_), frames.first * bytes, target.frames, 0,
                 frames.count * bytes);
  } else if (source.array()) {
    send_from_memory(target, *source.array(), frames);
  } else if (!send_packed(target, source, frames, faults, status)) {
    send_decoded(target, source, frames, faults);
  }
  return target.frames;
}

void FrameFeed::send_from_memory(Slot& slot, const Array& stack, Range frames) {
  const std::size_t width = element_bytes(dtype_);
  if (uses_host_memory_) {
    slot.frames = {};
    slot.frames =
        device_.allocate(frames.count * pixels_ * width, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR,
                         slice(stack, frames.first).data());
    return;
  }
  const bool is_small = ring_->stage_bytes() <= small_transfer_bytes;
  const std::size_t copy_bytes = (is_small ? 96 : 192) << 10;
  ring_->upload(slot.frames, frames.count * pixels_, width, [&](Range transfer, void* stage) {
    const std::size_t first = frames.first * pixels_ + transfer.first;
    parallel_pieces(transfer.count, copy_bytes / width, [&](Range piece) {
      copy_pixels(stack, {first + piece.first, piece.count}, dtype_,
                  static_cast<std::byte*>(stage) + piece.first * width, is_small);
    });
  });
}

void FrameFeed::send_decoded(Slot& slot, const FrameSource& source, Range frames,
                             std::vector<std::string>& faults) {
  const std::size_t frame_bytes = pixels_ * element_bytes(dtype_);
  upload(slot.frames, frames.count * frame_bytes, [&](std::byte* stage) {
    for_each_frame(frames, faults, [&](std::size_t i) {
      std::byte* pixels = stage + i * frame_bytes;
      if (source.dtype() == dtype_) return source.read(frames.first + i, pixels);
      copy_pixels(read_frame(source, frames.first + i), {0, pixels_}, dtype_, pixels);
    });
  });
}

// The buffer holds a table of offsets for each frame, then the chunks.
bool FrameFeed::send_packed(Slot& slot, const FrameSource& source, Range frames,
                            std::vector<std::string>& faults, const Buffer& status) {
  if (device_.is_cpu() || source.dtype() != dtype_ || unpacks_wrongly_) return false;
  const std::size_t blocks =
      ceil_div(pixels_ / 8 * 8 * element_bytes(dtype_), FrameSource::packed_block_bytes);
  std::vector<std::size_t> starts{frames.count * (blocks + 1) * sizeof(std::uint32_t)};
  for (std::size_t frame = frames.first; frame < frames.end(); ++frame) {
    const std::size_t bytes = source.packed_bytes(frame);
    if (bytes == 0) return false;
    starts.push_back(starts.back() + bytes);
  }
  const std::size_t most = std::min<std::size_t>(slot.frames.bytes(), INT32_MAX);
  if (blocks == 0 || starts.back() > most) return false;

  if (slot.packed.bytes() < starts.back()) {
    slot.packed = {};
    slot.packed = device_.allocate(std::min(starts.back() * 5 / 4, most));
  }
  upload(slot.packed, starts.back(), [&](std::byte* stage) {
    const auto table = [&](std::size_t i) {
      return std::span(reinterpret_cast<std::uint32_t*>(stage) + i * (blocks + 1), blocks + 1);
    };
    for_each_frame(frames, faults, [&](std::size_t i) {
      source.read_packed(frames.first + i, {stage + starts[i], stage + starts[i + 1]}, table(i));
      for (std::uint32_t& offset : table(i)) offset += static_cast<std::uint32_t>(starts[i]);
    });
    for (std::size_t i = 0; i < frames.count; ++i) {
      if (!faults[i].empty()) std::fill_n(table(i).data(), blocks + 1, 0);
    }
  });
  const bool is_first_use = !unpack_;
  const std::string word =
      opencl_type(static_cast<DType>(2 * std::countr_zero(element_bytes(dtype_))));
  if (is_first_use) {
    const Defines defines{{"WORD", word}, {"BLOCK_BYTES", macro(FrameSource::packed_block_bytes)}};
    unpack_ = Program(device_, defines, {kernels::bitshuffle_lz4}).kernel("unpack_blocks");
  }
  (*unpack_)({{blocks, frames.count}, device_.group_size(unpack_group)}, slot.packed, pixels_,
             slot.frames, status);
  unpacks_wrongly_ =
      is_first_use && !is_right_about(device_, word + kernels::bitshuffle_lz4.text, [&] {
        return matches_host(device_, slot.frames, source, frames.first);
      });
  if (unpacks_wrongly_) device_.zero(status);
  return !unpacks_wrongly_;
}

void FrameFeed::upload(const Buffer& target, std::size_t bytes,
                       const std::function<void(std::byte*)>& fill) {
  if (!ring_ || ring_->stage_bytes() < bytes) ring_.emplace(device_, target.bytes());
  ring_->upload(target, bytes, 1,
                [&](Range, void* stage) { fill(static_cast<std::byte*>(stage)); });
}

}  // namespace beamcl
