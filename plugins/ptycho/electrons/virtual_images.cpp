#include "ptycho/electrons/virtual_images.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "physics/constants.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t bin_count = VirtualImages::bins_across * VirtualImages::bins_across;
// A frame's sums are those of the bins, and then these.
enum : std::size_t { rim_sum = bin_count, dark_sum, row_moment, column_moment, sums_of_a_frame };
// The rim is left out of the bins, since it brightens and darkens as the disc moves.
constexpr double binned_share = 0.92;
constexpr double dark_field_start = 1.1;
// Further out there is mostly noise, with a long lever.
constexpr double moment_reach = 3;

struct PixelRole {
  std::size_t sum;
  float down;
  float across;
};

std::vector<PixelRole> pixel_roles(const Problem& problem, const BrightDisc& disc) {
  std::vector<PixelRole> roles;
  for (std::size_t pixel = 0; pixel < problem.frame_pixels(); ++pixel) {
    const std::size_t row = pixel / problem.columns;
    const double down = static_cast<double>(row) - disc.centre[0];
    const double across = static_cast<double>(pixel % problem.columns) - disc.centre[1];
    const double distance = std::hypot(down, across) / disc.radius;
    const auto bin = [&](double offset) {
      return static_cast<std::size_t>((offset / disc.radius / binned_share + 1) / 2 *
                                      VirtualImages::bins_across);
    };
    const double lever = distance < moment_reach ? 1 : 0;
    roles.push_back({distance < binned_share ? bin(down) * VirtualImages::bins_across + bin(across)
                     : distance < dark_field_start ? rim_sum
                                                   : dark_sum,
                     static_cast<float>(lever * down), static_cast<float>(lever * across)});
  }
  return roles;
}

// (frames, sums_of_a_frame). A masked pixel counts as the mean frame's.
std::vector<float> sum_frames(const Problem& problem, const Counts& counts, const Summary& summary,
                              const std::vector<PixelRole>& roles) {
  std::vector<float> all(problem.frames * sums_of_a_frame);
  parallel_for(problem.held.size(), [&](Range some) {
    std::vector<float> values(roles.size());
    for (std::size_t i = some.first; i < some.end(); ++i) {
      counts.read(problem.held[i], {0, values.size()}, values.data());
      float* sums = &all[problem.held[i] * sums_of_a_frame];
      for (std::size_t pixel = 0; pixel < values.size();) {
        const std::size_t own = roles[pixel].sum;
        float total = 0, down = 0, across = 0;
        for (; pixel < values.size() && roles[pixel].sum == own; ++pixel) {
          const float value =
              values[pixel] < 0 ? static_cast<float>(summary.mean_frame[pixel]) : values[pixel];
          total += value;
          down += value * roles[pixel].down;
          across += value * roles[pixel].across;
        }
        sums[own] += total;
        sums[row_moment] += down;
        sums[column_moment] += across;
      }
    }
  });
  problem.processes.sum(all);
  return all;
}

double remove_mean(Numbers& image) {
  const double mean = std::reduce(image.begin(), image.end()) / static_cast<double>(image.size());
  for (double& value : image) value -= mean;
  return mean;
}

}  // namespace

RowColumn ScanAxes::to_detector(RowColumn along_raster) const {
  return rotated(oriented(along_raster, orientation), degrees);
}

RowColumn ScanAxes::to_raster(RowColumn along_detector) const {
  const RowColumn down = to_detector({1, 0}), across = to_detector({0, 1});
  return {down[0] * along_detector[0] + down[1] * along_detector[1],
          across[0] * along_detector[0] + across[1] * along_detector[1]};
}

VirtualImages::VirtualImages(const Problem& problem, const Counts& counts, const Summary& summary,
                             const BrightDisc& disc)
    : shape{problem.object_rows + 1 - problem.rows, problem.object_columns + 1 - problem.columns},
      bins(bin_count),
      bin_centres(bin_count) {
  const std::vector<PixelRole> roles = pixel_roles(problem, disc);
  const std::vector<float> sums = sum_frames(problem, counts, summary, roles);
  const auto image_of = [&](const auto& value_of) {
    Numbers image(shape[0] * shape[1], NAN);
    double total = 0, count = 1e-300;
    for (std::size_t frame = 0; frame < problem.frames; ++frame) {
      if (summary.frame_totals[frame] == 0) continue;
      const auto [row, column] = problem.place(problem.positions[frame]).corner;
      total += image[row * shape[1] + column] =
          value_of(&sums[frame * sums_of_a_frame], summary.frame_totals[frame]);
      ++count;
    }
    for (double& value : image) value = std::isnan(value) ? total / count : value;
    return image;
  };
  bright_field =
      image_of([](const float* own, double) { return std::reduce(own, own + dark_sum); });
  dark_field = image_of([](const float* own, double) { return own[dark_sum]; });
  for (std::size_t axis = 0; axis < 2; ++axis) {
    centre_of_mass[axis] =
        image_of([&](const float* own, double total) { return own[row_moment + axis] / total; });
    remove_mean(centre_of_mass[axis]);
  }
  Numbers pixels(bin_count);
  for (const auto& [sum, down, across] : roles) {
    if (sum >= bin_count) continue;
    ++pixels[sum];
    bin_centres[sum] = {bin_centres[sum][0] + down, bin_centres[sum][1] + across};
  }
  const double whole = std::pow(2 * binned_share * disc.radius / bins_across, 2);
  parallel_each(bin_count, [&](std::size_t bin) {
    if (pixels[bin] < 0.4 * whole) return;
    for (double& offset : bin_centres[bin]) offset /= pixels[bin];
    // Over the frame's total, so that a flickering beam is not the same feature in every bin.
    bins[bin] = image_of([&](const float* own, double total) { return own[bin] / total; });
    const double mean = remove_mean(bins[bin]);
    for (double& value : bins[bin]) value /= mean + 1e-300;
  });
}

}  // namespace beamcl::ptycho
