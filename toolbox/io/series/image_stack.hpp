// What the readers of the image formats give, and what they share.
#pragma once

#include <functional>

#include "base/frames/frame_source.hpp"
#include "io/files/input_file.hpp"

namespace beamcl {

// Consecutive frames of one file. The functions are those of FrameSource.
struct ImageStack {
  std::size_t count = 1;
  // Empty for frames that are known to be bad.
  Shape shape;
  DType dtype = DType::uint8;
  std::function<void(std::size_t, void*)> read;
  // Both may be empty, and both may throw.
  std::function<std::size_t(std::size_t)> packed_bytes;
  std::function<void(std::size_t, std::span<std::byte>, std::span<std::uint32_t>)> read_packed;
  // Empty where rows cannot be read alone.
  std::function<void(Range, Range, void*)> read_band;
  FrameBlock block;
  // The axes before a frame's, and the path of the HDF5 dataset, where the format has them.
  Shape scan_shape;
  std::string dataset;

  std::size_t frame_bytes() const;
};

using ImageStacks = std::vector<ImageStack>;

// Refuses sizes that no detector has, and complex numbers.
ImageStack make_stack(const std::string& name, std::size_t count, Shape shape, DType dtype);
// Frames whose read() throws FileError.
ImageStack bad_stack(const std::string& message, std::size_t count = 1);
// A read_band for plain frames one after another.
decltype(ImageStack::read_band) plain_bands(const ImageStack& stack, const InputFile& file,
                                            std::size_t offset, bool swapped);
// Plain frames one after another. If the file stops among them, the cut one is the last, and bad.
void add_plain_frames(ImageStacks& stacks, ImageStack stack, const InputFile& file,
                      std::size_t offset, bool swapped);

void swap_bytes(void* values, std::size_t bytes, DType dtype);

// The "key = value" pairs of a text header. Keys match in any case.
class TextHeader {
 public:
  TextHeader(std::string file, const std::string& text, const std::string& line_ends, char equals);

  bool has(const std::string& key) const;
  // Without quotes.
  std::string text(const std::string& key, const std::string& otherwise = "") const;
  // Throws FileError unless it is there, and a whole number.
  std::size_t number(const std::string& key) const;
  // Adds the keys that this one lacks.
  void inherit(const TextHeader& defaults);

 private:
  std::string file_;
  std::map<std::string, std::string> values_;
};

}  // namespace beamcl
