// Fit2D's masks: a bit for each pixel, lowest first, in rows padded to 32 bits.
#include "base/partition.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/stored_bytes.hpp"

namespace beamcl {

void add_fit2d_mask(ImageStacks& stacks, const InputFile& file) {
  constexpr std::size_t header_bytes = 1024;
  file.require(0, header_bytes);
  const std::size_t columns = number_at<std::uint32_t>(file, 16);
  const std::size_t rows = number_at<std::uint32_t>(file, 20);
  ImageStack stack = make_stack(file.name(), 1, {rows, columns}, DType::uint8);
  const std::size_t row_bytes = 4 * ceil_div(columns, 32);
  file.require(header_bytes, rows * row_bytes);
  stack.read = [=](std::size_t, void* pixels) {
    std::vector<std::uint8_t> bits(rows * row_bytes);
    file.read(header_bytes, bits.size(), bits.data());
    auto* next = static_cast<std::uint8_t*>(pixels);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        *next++ = bits[row * row_bytes + column / 8] >> column % 8 & 1;
      }
    }
  };
  stacks.push_back(stack);
}

}  // namespace beamcl
