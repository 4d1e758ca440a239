#include "ptycho/model/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "base/memory/large_vector.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {

std::vector<float> intensity_of(const Problem& problem, std::span<const double> probe) {
  std::vector<float> intensity(problem.frame_pixels());
  for (std::size_t mode = 0, i = 0; mode < problem.options.modes; ++mode) {
    for (float& own : intensity) {
      own += static_cast<float>(probe[i] * probe[i] + probe[i + 1] * probe[i + 1]);
      i += 2;
    }
  }
  return intensity;
}

std::vector<float> coverage_in(const Box& box, const Problem& problem,
                               const std::vector<float>& intensity,
                               const std::vector<RowColumn>& positions, const Numbers& weights) {
  constexpr std::size_t band_rows = 16;
  auto coverage = with_room_for<float>(box[0].count * box[1].count);
  coverage.resize(box[0].count * box[1].count);
  std::vector<std::array<std::size_t, 2>> corners;
  corners.reserve(positions.size());
  for (const auto& [row, column] : positions)
    corners.push_back({static_cast<std::size_t>(std::lround(row)),
                       static_cast<std::size_t>(std::lround(column))});
  parallel_pieces(box[0].count, band_rows, [&](Range band) {
    band.first += box[0].first;
    for (std::size_t frame = 0; frame < positions.size(); ++frame) {
      const auto [top, left] = corners[frame];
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
