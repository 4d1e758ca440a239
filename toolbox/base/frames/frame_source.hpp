// A stack of frames that need not be in memory.
#pragma once

#include "base/partition.hpp"
#include "beamcl/array.hpp"

namespace beamcl {

// The least that a store decodes at once.
struct FrameBlock {
  std::size_t frames = 1;
  std::size_t rows = 1;
};

// Frames of one shape and type. Every member may be called from several threads at once.
class FrameSource {
 public:
  // What one LZ4 block of a packed frame expands to; the last may be shorter.
  static constexpr std::size_t packed_block_bytes = 8192;

  virtual ~FrameSource() = default;

  virtual std::size_t count() const = 0;
  // Rows and columns.
  virtual Shape shape() const = 0;
  virtual DType dtype() const = 0;
  // For messages: "scan.h5, frame 12", or a file's name if it holds one frame.
  virtual std::string name(std::size_t frame) const = 0;
  // Throws an Error that starts with the frame's or its file's name, if it is cut or corrupt.
  virtual void read(std::size_t frame, void* pixels) const = 0;

  // These rows of these frames. By default it reads whole frames, and block() says so.
  virtual void read_band(Range frames, Range rows, void* pixels) const;
  virtual FrameBlock block() const { return {1, shape()[0]}; }
  std::size_t row_bytes() const;

  // The whole stack, if it is in memory.
  virtual const Array* array() const { return nullptr; }

  // The size of a frame that is stored as one bitshuffle-LZ4 chunk with such blocks, else 0.
  virtual std::size_t packed_bytes(std::size_t /*frame*/) const { return 0; }
  // Gives that chunk as it is, and where each block's 4-byte length is in it. A last offset marks
  // the tail, the pixels beyond a multiple of 8, which are plain. The offsets rise by more than 4
  // each, and the tail is inside the chunk; else it throws as read() does.
  virtual void read_packed(std::size_t /*frame*/, std::span<std::byte> /*chunk*/,
                           std::span<std::uint32_t> /*offsets*/) const {}
};

// An image, or a stack of them, in memory.
class ArrayFrames : public FrameSource {
 public:
  // `label` is what errors call the array.
  ArrayFrames(const Array& array, const std::string& label);

  std::size_t count() const override { return stack_.shape()[0]; }
  Shape shape() const override { return {stack_.shape()[1], stack_.shape()[2]}; }
  DType dtype() const override { return stack_.dtype(); }
  std::string name(std::size_t frame) const override { return "frame " + std::to_string(frame); }
  void read(std::size_t frame, void* pixels) const override;
  void read_band(Range frames, Range rows, void* pixels) const override;
  FrameBlock block() const override { return {}; }
  const Array* array() const override { return &stack_; }

 private:
  Array stack_;
};

using SharedFrames = std::shared_ptr<const FrameSource>;

// Frames of one shape, in order. A new run starts where the pixels' type changes.
struct FrameStack {
  std::size_t count() const;

  std::vector<SharedFrames> runs;
  // As an array it has no axis for the frames.
  bool is_single_image = false;
};

// Throws at a bad frame, or if the types differ.
Array read_stack(const FrameStack& stack);
Array read_frame(const FrameSource& source, std::size_t frame);
// read_band() on all cores.
void read_bands(const FrameSource& source, Range frames, Range rows, void* pixels);

}  // namespace beamcl
