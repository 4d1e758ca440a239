#include "base/frames/frame_source.hpp"

#include <cstring>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace beamcl {

std::size_t FrameSource::row_bytes() const {
  return shape()[1] * element_bytes(dtype());
}

void FrameSource::read_band(Range frames, Range rows, void* pixels) const {
  const std::size_t bytes = rows.count * row_bytes();
  std::vector<char> whole(rows.count == shape()[0] ? 0 : shape()[0] * row_bytes());
  for (std::size_t i = 0; i < frames.count; ++i) {
    char* const target = static_cast<char*>(pixels) + i * bytes;
    read(frames.first + i, whole.empty() ? target : whole.data());
    if (!whole.empty()) std::memcpy(target, &whole[rows.first * row_bytes()], bytes);
  }
}

void read_bands(const FrameSource& source, Range frames, Range rows, void* pixels) {
  const std::size_t bytes = rows.count * source.row_bytes();
  const std::size_t step = round_up(ceil_div(1 << 20, bytes), source.block().frames);
  parallel_pieces(frames.count, step, [&](Range part) {
    source.read_band({frames.first + part.first, part.count}, rows,
                     static_cast<char*>(pixels) + part.first * bytes);
  });
}

ArrayFrames::ArrayFrames(const Array& array, const std::string& label) {
  Shape shape = array.shape();
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  if (shape.size() != 3 || array.size() == 0) {
    fail<DataError>("{}: expected (rows, columns) or (frames, rows, columns), found {}", label,
                    shape_text(array.shape()));
  }
  if (is_complex(array.dtype())) {
    fail<DataError>("{}: expected real numbers, found {}", label, dtype_name(array.dtype()));
  }
  stack_ = array.reshaped(shape);
}

void ArrayFrames::read(std::size_t frame, void* pixels) const {
  const Array image = slice(stack_, frame);
  std::memcpy(pixels, image.data(), image.bytes());
}

void ArrayFrames::read_band(Range frames, Range rows, void* pixels) const {
  const std::size_t bytes = row_bytes();
  for (std::size_t i = 0; i < frames.count; ++i) {
    const std::size_t first_row = (frames.first + i) * stack_.shape()[1] + rows.first;
    std::memcpy(static_cast<char*>(pixels) + i * rows.count * bytes,
                static_cast<const char*>(stack_.data()) + first_row * bytes, rows.count * bytes);
  }
}

std::size_t FrameStack::count() const {
  std::size_t frames = 0;
  for (const SharedFrames& run : runs) frames += run->count();
  return frames;
}

Array read_stack(const FrameStack& stack) {
  const FrameSource& run = *stack.runs.at(0);
  if (stack.runs.size() > 1) {
    fail<DataError>("{} is {}, but {} is {}; one array has one type", run.name(0),
                    dtype_name(run.dtype()), stack.runs[1]->name(0),
                    dtype_name(stack.runs[1]->dtype()));
  }
  Array array(run.dtype(), stacked(run.count(), run.shape()));
  read_bands(run, {0, run.count()}, {0, run.shape()[0]}, array.data());
  return stack.is_single_image ? slice(array, 0) : array;
}

Array read_frame(const FrameSource& source, std::size_t frame) {
  Array image(source.dtype(), source.shape());
  source.read(frame, image.data());
  return image;
}

}  // namespace beamcl
