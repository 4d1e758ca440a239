#include "frame_source.hpp"

#include <cstring>

#include "elements.hpp"
#include "parallel.hpp"
#include "text.hpp"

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

Array read_frame(const FrameSource& source, std::size_t frame) {
  Array image(source.dtype(), source.shape());
  source.read(frame, image.data());
  return image;
}

}  // namespace beamcl
