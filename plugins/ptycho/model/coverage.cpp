#include "ptycho/model/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"

namespace beamcl::ptycho {

std::vector<float> intensity_of(const Problem& problem, std::span<const double> probe) {
  std::vector<float> intensity(problem.frame_pixels());
  for (std::size_t i = 0; i < 2 * problem.options.modes * intensity.size(); ++i)
    intensity[i / 2 % intensity.size()] += static_cast<float>(probe[i] * probe[i]);
  return intensity;
}

std::vector<float> coverage_in(const Box& box, const Problem& problem,
                               const std::vector<float>& intensity,
                               const std::vector<RowColumn>& positions, const Numbers& weights) {
  constexpr std::size_t band_rows = 16;
  std::vector<float> coverage(box[0].count * box[1].count);
  parallel_pieces(box[0].count, band_rows, [&](Range band) {
    band.first += box[0].first;
    for (std::size_t frame = 0; frame < positions.size(); ++frame) {
      const std::size_t top = std::lround(positions[frame][0]);
      const std::size_t left = std::lround(positions[frame][1]);
      const std::size_t first = std::max(left, box[1].first);
      const std::size_t end = std::min(left + problem.columns, box[1].end());
      const auto weight = static_cast<float>(weights[frame]);
      for (std::size_t row = std::max(top, band.first);
           first < end && row < std::min(top + problem.rows, band.end()); ++row) {
        const float* from = &intensity[(row - top) * problem.columns + first - left];
        float* to = &coverage[(row - box[0].first) * box[1].count + first - box[1].first];
        for (std::size_t i = 0; i < end - first; ++i) to[i] += weight * from[i];
      }
    }
  });
  return coverage;
}

}  // namespace beamcl::ptycho
