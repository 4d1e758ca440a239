#include "base/frames/negative_noise.hpp"

#include "base/elements.hpp"
#include "base/partition.hpp"

namespace beamcl {

bool has_negative_noise(const Array& pixels) {
  constexpr std::size_t sampled_rows = 31;
  if (pixels.size() == 0) return false;
  const std::size_t columns = pixels.shape().back();
  const std::size_t rows = pixels.size() / columns;
  double seen = 0;
  double negative = 0;
  with_element_type(pixels.dtype(), [&]<class T>(T) {
    if constexpr (std::is_signed_v<T>) {
      const auto values = pixels.values<T>();
      for (std::size_t row = 1; row < rows; row += ceil_div(rows, sampled_rows)) {
        for (std::size_t i = row * columns + 1; i < (row + 1) * columns; ++i, ++seen)
          negative +=
              values[i] < 0 && values[i] != values[i - 1] && values[i] != values[i - columns];
      }
    }
  });
  return negative > harmless_negative_share * seen;
}

}  // namespace beamcl
