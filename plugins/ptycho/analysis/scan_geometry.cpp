#include "ptycho/analysis/scan_geometry.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "ops/fft/host_fft.hpp"
#include "ptycho/data/neighbours.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t most_sampled_frames = 64;
// The diameter is that of the even disc which has this share of its light in the same circle.
constexpr double enclosed_share = 0.8;

Numbers summed_intensity(const Array& probe) {
  const auto modes = to_vector<Complex>(probe);
  Numbers intensity(probe.shape()[1] * probe.shape()[2]);
  for (std::size_t i = 0; i < modes.size(); ++i)
    intensity[i % intensity.size()] += std::norm(modes[i]);
  return intensity;
}

double centre_of(const Numbers& profile) {
  const auto length = static_cast<double>(profile.size());
  const double total = std::accumulate(profile.begin(), profile.end(), 1e-300);
  Complex turn;
  for (std::size_t i = 0; i < profile.size(); ++i)
    turn += profile[i] * std::conj(unit_root(i, profile.size())) / total;
  // A beam that fills the window does not wrap.
  const double rough = std::abs(turn) < 0.3
                           ? (length - 1) / 2
                           : length * (0.5 + std::arg(-turn) / (2 * std::numbers::pi));
  double moment = 0;
  for (std::size_t i = 0; i < profile.size(); ++i)
    moment += profile[i] * std::remainder(static_cast<double>(i) - rough, length);
  return rough + moment / total;
}

double beam_diameter(const Array& probe) {
  const Numbers intensity = summed_intensity(probe);
  const RowColumn centre = beam_centre(probe);
  const std::size_t rows = probe.shape()[1], columns = probe.shape()[2];
  const auto offset = [](std::size_t index, double middle, std::size_t length) {
    return std::remainder(static_cast<double>(index) - middle, static_cast<double>(length));
  };
  // By the diameter, in whole pixels.
  Numbers rings(2 * (rows + columns));
  for (std::size_t i = 0; i < intensity.size(); ++i) {
    rings[std::lround(2 * std::hypot(offset(i / columns, centre[0], rows),
                                     offset(i % columns, centre[1], columns)))] += intensity[i];
  }
  std::partial_sum(rings.begin(), rings.end(), rings.begin());
  const auto diameter =
      std::ranges::lower_bound(rings, enclosed_share * rings.back()) - rings.begin();
  return (static_cast<double>(diameter) + 0.5) / std::sqrt(enclosed_share);
}

// The mean distance to a frame's four nearest neighbours, as the median over the scan. Repeated
// exposures are no neighbours.
double scan_step(const std::vector<RowColumn>& positions) {
  Numbers steps;
  for (std::size_t frame = 0; frame < positions.size();
       frame += ceil_div(positions.size(), most_sampled_frames)) {
    const auto neighbours = nearest_frames(positions, frame, 4, 0.5);
    double& step = steps.emplace_back(neighbours.empty() ? HUGE_VAL : 0);
    for (const std::size_t other : neighbours)
      step += distance_between(positions[frame], positions[other]) /
              static_cast<double>(neighbours.size());
  }
  std::ranges::sort(steps);
  return steps[steps.size() / 2];
}

}  // namespace

RowColumn beam_centre(const Array& probe) {
  const Numbers intensity = summed_intensity(probe);
  Numbers down(probe.shape()[1]), across(probe.shape()[2]);
  for (std::size_t i = 0; i < intensity.size(); ++i) {
    down[i / across.size()] += intensity[i];
    across[i % across.size()] += intensity[i];
  }
  return {centre_of(down), centre_of(across)};
}

double overlap_of(const Array& probe, const std::vector<RowColumn>& positions) {
  return std::max(1 - scan_step(positions) / beam_diameter(probe), 0.0);
}

AffineMap fit_affine_map(const std::vector<RowColumn>& given,
                         const std::vector<RowColumn>& refined) {
  const auto count = static_cast<double>(given.size());
  RowColumn middle{};
  for (const RowColumn& each : given)
    middle = {middle[0] + each[0] / count, middle[1] + each[1] / count};
  // Least squares for C - 1, with a trace of damping for scans that span no area.
  std::array<RowColumn, 2> spread{{{1e-6, 0}, {0, 1e-6}}}, moved{};
  for (std::size_t frame = 0; frame < given.size(); ++frame) {
    for (std::size_t i = 0; i < 2; ++i) {
      for (std::size_t j = 0; j < 2; ++j) {
        spread[i][j] += (given[frame][i] - middle[i]) * (given[frame][j] - middle[j]);
        moved[i][j] += (refined[frame][i] - given[frame][i]) * (given[frame][j] - middle[j]);
      }
    }
  }
  const double area = spread[0][0] * spread[1][1] - spread[0][1] * spread[1][0];
  std::array<RowColumn, 2> c{{{1, 0}, {0, 1}}};
  for (std::size_t i = 0; i < 2 && area > 0; ++i) {
    c[i][0] += (moved[i][0] * spread[1][1] - moved[i][1] * spread[1][0]) / area;
    c[i][1] += (moved[i][1] * spread[0][0] - moved[i][0] * spread[0][1]) / area;
  }
  const double determinant = c[0][0] * c[1][1] - c[0][1] * c[1][0];
  const double rotation = std::asin(std::clamp(2 * c[0][1] * c[1][1] / determinant, -1.0, 1.0)) / 2;
  const double of_columns = c[1][1] / std::cos(rotation), of_rows = determinant / of_columns;
  const double scale = (of_rows + of_columns) / 2, degrees = 180 / std::numbers::pi;
  return {scale, (of_rows - of_columns) / scale, degrees * rotation,
          degrees * std::atan((c[1][0] / of_columns + std::sin(rotation)) / std::cos(rotation))};
}

}  // namespace beamcl::ptycho
