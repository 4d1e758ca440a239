#include "ptycho/solvers/lbfgs/gain_slope.hpp"

#include <algorithm>

#include "ptycho/analysis/air.hpp"
#include "ptycho/data/neighbours.hpp"
#include "ptycho/model/batch/gradient.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t most_anchors = 256;
constexpr std::size_t least_pairs_of_frames = 32;
constexpr int reweightings = 15;
// The slope must make so many times the median's standard error between neighbours.
constexpr double least_significance = 8;

}  // namespace

std::optional<RowColumn> shared_gain_slope(const std::vector<RowColumn>& positions,
                                           const Numbers& log_gains, const Numbers& weights) {
  // Each difference counts both ways, so the plane through them has no offset.
  std::vector<Patch> differences;
  for (std::size_t frame = 0; frame < positions.size();
       frame += ceil_div(positions.size(), most_anchors)) {
    for (const std::size_t other : nearest_frames(positions, frame, 4, 1)) {
      if (weights[frame] == 0 || weights[other] == 0) continue;
      for (const auto& [a, b] : {std::pair(frame, other), {other, frame}}) {
        differences.push_back(
            {{positions[a][0] - positions[b][0], positions[a][1] - positions[b][1]},
             log_gains[a] - log_gains[b],
             0});
      }
    }
  }
  if (differences.size() < 2 * least_pairs_of_frames) return std::nullopt;
  // Cauchy's weights, at the scale of the median deviation, pass over the pairs across a jump.
  Plane plane;
  double typical = 0;
  for (int round = 0; round < reweightings; ++round) {
    plane = fit_plane(differences);
    const auto deviation = [&](const Patch& pair) {
      return std::abs(pair.phase - plane.at(pair.place));
    };
    const auto median = differences.begin() + std::ssize(differences) / 2;
    std::ranges::nth_element(differences, median, {}, deviation);
    typical = std::max(deviation(*median), 1e-5);
    for (Patch& pair : differences)
      pair.weight = 1 / (1 + std::pow(deviation(pair) / (2 * typical), 2));
  }
  const auto count = static_cast<double>(differences.size());
  double effect = 0;
  for (const Patch& pair : differences) effect += std::pow(plane.at(pair.place), 2) / count;
  const double error = 2 * typical / std::sqrt(count / 4);
  return std::sqrt(effect) > least_significance * error ? std::optional(plane.slope) : std::nullopt;
}

void move_gain_slope(const Problem& problem, const Box& box, const std::vector<RowColumn>& corners,
                     const RowColumn& slope, Numbers& log_gains, Numbers& unknowns) {
  const auto rise = [&](std::size_t row, std::size_t column) {
    return slope[0] * static_cast<double>(row) + slope[1] * static_cast<double>(column);
  };
  const double in_window = rise(problem.rows / 2, problem.columns / 2);
  const double in_object = rise(problem.object_rows / 2, problem.object_columns / 2);
  for (std::size_t frame = 0; frame < problem.frames; ++frame)
    log_gains[frame] -=
        slope[0] * corners[frame][0] + slope[1] * corners[frame][1] + in_window - in_object;
  const std::size_t pixels = box[0].count * box[1].count;
  const VectorLayout layout(problem, pixels);
  for (std::size_t i = 0; i < 2 * layout.background_start; ++i)
    unknowns[i] *= std::exp(
        (in_window - rise(i / 2 / problem.columns % problem.rows, i / 2 % problem.columns)) / 2);
  for (std::size_t i = 2 * layout.object_start; i < 2 * (layout.object_start + pixels); ++i) {
    const std::size_t pixel = i / 2 - layout.object_start;
    unknowns[i] *=
        std::exp((rise(box[0].first + pixel / box[1].count, box[1].first + pixel % box[1].count) -
                  in_object) /
                 2);
  }
}

}  // namespace beamcl::ptycho
