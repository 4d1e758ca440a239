#include <array>
#include <cmath>
#include <numbers>

#include "base/parallel.hpp"
#include "ops/fft/host_fft.hpp"
#include "ops/radon/radon.hpp"

namespace beamcl {
namespace {

// Band-limited views are sampled this much finer, where a quintic is exact to 1e-7.
constexpr std::size_t fineness = 16;

// The samples around u, in a period that is a power of two, and their Lagrange weights.
template <std::size_t Count, class Action>
void around(double u, std::size_t period, const Action& action) {
  const double first = std::floor(u) - (Count - 2.0) / 2;
  for (int i = 0; i < static_cast<int>(Count); ++i) {
    double above = 1;
    double below = 1;
    for (int j = 0; j < static_cast<int>(Count); ++j) {
      above *= j == i ? 1 : u - first - j;
      below *= j == i ? 1 : i - j;
    }
    action(static_cast<std::size_t>(static_cast<std::int64_t>(first) + i) & (period - 1),
           above / below);
  }
}

// The periodic signal with these samples, times `response` and moved by `shift`, at `count` places.
std::vector<double> resampled(const std::vector<double>& samples, const HostFft& from,
                              const std::vector<double>& response, double shift, const HostFft& to,
                              std::size_t count) {
  std::vector<Complex> spectrum(samples.begin(), samples.end());
  from.forward(spectrum);
  const std::size_t highest = response.size() - 1;
  std::vector<Complex> values(count);
  for (std::size_t k = 0; k <= highest; ++k) {
    // The real part then brings in the negative frequencies.
    const double share = k == 0 || k == highest ? 1 : 2;
    const double angle =
        std::numbers::pi * static_cast<double>(k) / static_cast<double>(highest) * shift;
    values[k] = spectrum[k] * share * response[k] * std::polar(1.0, angle);
  }
  to.inverse(values);
  const double scale = std::sqrt(static_cast<double>(count) * static_cast<double>(samples.size())) /
                       static_cast<double>(2 * highest);
  std::vector<double> result(count);
  for (std::size_t i = 0; i < count; ++i) result[i] = scale * values[i].real();
  return result;
}

// Calls action(pixel, u - centre) for the pixels of some rows.
template <class Action>
void for_each_landing(std::size_t size, Range rows, double angle, const Action& action) {
  const double middle = (static_cast<double>(size) - 1) / 2;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  for (std::size_t i = rows.first; i < rows.end(); ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      action(i * size + j,
             (static_cast<double>(j) - middle) * cosine - (static_cast<double>(i) - middle) * sine);
    }
  }
}

}  // namespace

std::vector<double> back_project_gold(const RadonGeometry& geometry, const ViewFilter& filter,
                                      ViewInterpolation interpolation, double common, double centre,
                                      std::span<const double> sinogram) {
  const bool is_linear = interpolation == ViewInterpolation::linear;
  const std::size_t length = geometry.padded();
  const std::size_t period = is_linear ? length : fineness * length;
  const HostFft coarse({length});
  const HostFft fine({period});
  std::vector<double> slice(geometry.size * geometry.size);
  for (const Range some : pieces({0, geometry.angles.size()}, 64)) {
    std::vector<std::vector<double>> views(some.count);
    parallel_each(some.count, [&](std::size_t i) {
      const auto row = sinogram.subspan((some.first + i) * geometry.columns, geometry.columns);
      std::vector<double> padded(row.begin(), row.end());
      padded.resize((row.size() + length + 1) / 2, filter.edge_padding ? row.back() : 0);
      padded.resize(length, filter.edge_padding ? row.front() : 0);
      views[i] = resampled(padded, coarse, filter.response, centre - common, fine, period);
    });
    parallel_for(geometry.size, [&](Range rows) {
      for (std::size_t i = 0; i < some.count; ++i) {
        const double weight = filter.weights[some.first + i];
        for_each_landing(geometry.size, rows, geometry.angles[some.first + i],
                         [&](std::size_t pixel, double u) {
                           const auto add = [&](std::size_t at, double share) {
                             slice[pixel] += weight * share * views[i][at];
                           };
                           is_linear ? around<2>(common + u, period, add)
                                     : around<6>((common + u) * fineness, period, add);
                         });
      }
    });
  }
  return slice;
}

std::vector<double> project_gold(const RadonGeometry& geometry, double centre,
                                 std::span<const double> slice) {
  const std::size_t length = geometry.padded();
  const HostFft coarse({length});
  const HostFft fine({fineness * length});
  const ViewFilter flat = ViewFilter::none(geometry);
  std::vector<double> sinogram(geometry.angles.size() * geometry.columns);
  parallel_each(geometry.angles.size(), [&](std::size_t view) {
    std::vector<double> masses(fineness * length);
    for_each_landing(
        geometry.size, {0, geometry.size}, geometry.angles[view], [&](std::size_t pixel, double u) {
          around<6>((centre + u) * fineness, masses.size(),
                    [&](std::size_t at, double share) { masses[at] += share * slice[pixel]; });
        });
    const auto row = resampled(masses, fine, flat.response, 0, coarse, length);
    std::copy_n(row.begin(), geometry.columns, &sinogram[view * geometry.columns]);
  });
  return sinogram;
}

}  // namespace beamcl
