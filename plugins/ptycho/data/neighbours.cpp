#include "ptycho/data/neighbours.hpp"

#include <algorithm>
#include <numeric>

namespace beamcl::ptycho {
namespace {

std::vector<std::size_t> nearest_to(const RowColumn& place, const std::vector<RowColumn>& positions,
                                    std::size_t count, double least_distance) {
  std::vector<std::pair<double, std::size_t>> others;
  for (std::size_t frame = 0; frame < positions.size(); ++frame) {
    const double down = positions[frame][0] - place[0], across = positions[frame][1] - place[1];
    const double square = down * down + across * across;
    if (square >= least_distance * least_distance) others.emplace_back(square, frame);
  }
  std::vector<std::size_t> frames(std::min(count, others.size()));
  std::ranges::partial_sort(others, others.begin() + std::ssize(frames));
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i] = others[i].second;
  return frames;
}

}  // namespace

std::vector<std::size_t> nearest_frames(const std::vector<RowColumn>& positions, std::size_t frame,
                                        std::size_t count, double least_distance) {
  auto frames = nearest_to(positions[frame], positions, count + 1, least_distance);
  std::erase(frames, frame);
  frames.resize(std::min(frames.size(), count));
  return frames;
}

std::vector<std::size_t> middle_frames(const std::vector<RowColumn>& positions, std::size_t count) {
  RowColumn sum{};
  for (const RowColumn& each : positions) sum = {sum[0] + each[0], sum[1] + each[1]};
  const auto frames = static_cast<double>(positions.size());
  return nearest_to({sum[0] / frames, sum[1] / frames}, positions, count, 0);
}

double level_of_median_photon(Numbers values) {
  double rest = std::accumulate(values.begin(), values.end(), 0.0) / 2;
  if (values.empty() || !std::isfinite(rest)) return rest;
  std::ranges::sort(values);
  return *std::find_if(values.begin(), values.end() - 1,
                       [&](double value) { return (rest -= value) <= 0; });
}

}  // namespace beamcl::ptycho
