#include "frame_source.hpp"

#include <cstring>

#include "elements.hpp"
#include "text.hpp"

namespace beamcl {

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

Array read_frame(const FrameSource& source, std::size_t frame) {
  Array image(source.dtype(), source.shape());
  source.read(frame, image.data());
  return image;
}

}  // namespace beamcl
