#include "fft/blocks.hpp"

#include <cstring>

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl::fft {

Array cut_columns(const Array& matrix, Range columns) {
  Array part(matrix.dtype(), {matrix.shape()[0], columns.count});
  const std::size_t bytes = element_bytes(matrix.dtype());
  parallel_each(matrix.shape()[0], [&](std::size_t row) {
    std::memcpy(
        static_cast<char*>(part.data()) + row * columns.count * bytes,
        static_cast<const char*>(matrix.data()) + (row * matrix.shape()[1] + columns.first) * bytes,
        columns.count * bytes);
  });
  return part;
}

void paste(const Array& part, const Block& block, Array& whole) {
  const std::size_t bytes = element_bytes(whole.dtype());
  parallel_pieces(block.rows.count, ceil_div(1 << 14, block.width), [&](Range rows) {
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      std::memcpy(static_cast<char*>(whole.data()) +
                      ((block.rows.first + row) * block.width + block.columns.first) * bytes,
                  static_cast<const char*>(part.data()) + row * block.columns.count * bytes,
                  block.columns.count * bytes);
    }
  });
}

}  // namespace beamcl::fft
