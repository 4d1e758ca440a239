#include "ptycho/model/smoothing.hpp"

#include <algorithm>

namespace beamcl::ptycho {

std::vector<float> box_mean(std::vector<float> image, std::size_t columns, std::size_t reach) {
  const std::size_t rows = image.size() / columns;
  for (const bool along_rows : {true, false}) {
    const std::size_t length = along_rows ? columns : rows, step = along_rows ? 1 : columns;
    std::vector<double> sums(length + 1);
    for (std::size_t line = 0; line < image.size() / length; ++line) {
      float* values = &image[along_rows ? line * columns : line];
      for (std::size_t i = 0; i < length; ++i) sums[i + 1] = sums[i] + values[i * step];
      for (std::size_t i = 0; i < length; ++i) {
        const std::size_t first = i - std::min(i, reach), end = std::min(i + reach + 1, length);
        values[i * step] =
            static_cast<float>((sums[end] - sums[first]) / static_cast<double>(end - first));
      }
    }
  }
  return image;
}

}  // namespace beamcl::ptycho
