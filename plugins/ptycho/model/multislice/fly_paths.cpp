#include "ptycho/model/multislice/fly_paths.hpp"

#include <cmath>

namespace beamcl::ptycho {
namespace {

// Two steps belong to one line if they differ by less than this share of the longer.
constexpr double most_change_of_step = 0.45;

double change_between(const RowColumn& a, const RowColumn& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1]) /
         (std::max(std::hypot(a[0], a[1]), std::hypot(b[0], b[1])) + 1e-300);
}

}  // namespace

std::vector<RowColumn> exposure_paths(const std::vector<RowColumn>& positions, double share) {
  // Step i + 1 leads to frame i. The scan stands still before its start and after its end.
  std::vector<RowColumn> steps(positions.size() + 3), paths;
  for (std::size_t i = 1; i < positions.size(); ++i)
    steps[i + 1] = {positions[i][0] - positions[i - 1][0], positions[i][1] - positions[i - 1][1]};
  for (std::size_t i = 0; i < positions.size(); ++i) {
    RowColumn before = steps[i + 1], after = steps[i + 2];
    // At the end of a line, the step that goes on as its other neighbour does is the line's.
    if (change_between(before, after) > most_change_of_step) {
      const bool follows =
          i > 0 && (i + 1 == positions.size() ||
                    change_between(steps[i], before) < change_between(after, steps[i + 3]));
      follows ? after = before : before = after;
    }
    paths.push_back({share * (before[0] + after[0]) / 2, share * (before[1] + after[1]) / 2});
  }
  return paths;
}

RowColumn point_on_path(const RowColumn& path, std::size_t index, std::size_t points) {
  // Evenly spaced, with the variance of the whole path: 1/12 of its length squared.
  const auto count = static_cast<double>(points);
  const double along =
      (static_cast<double>(index) - (count - 1) / 2) / std::sqrt(std::max(count * count - 1, 1.0));
  return {along * path[0], along * path[1]};
}

}  // namespace beamcl::ptycho
