#include "ptycho/analysis/air.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/partition.hpp"
#include "base/statistics.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t least_patches = 16;
constexpr std::size_t most_voters = 1024;
constexpr std::size_t tried_planes = 600;
// Air lies this close to its plane: a share of the phase's range, and at least so many radians.
constexpr double tolerance_share = 0.04;
constexpr double least_tolerance = 0.015;
// A plane that cuts through air and sample has few patches within this share of that.
constexpr double close_share = 0.2;
// Of the patches: so many must be air, and no more may lie clearly on the wrong side.
constexpr double least_air_share = 0.06;
constexpr double most_wrong_share = 0.03;
// Air is also the brightest, to within this share.
constexpr double amplitude_tolerance = 0.04;

template <class Value>
double quantile_of(const std::vector<Patch>& patches, double share, const Value& value_of) {
  Numbers values(patches.size());
  std::ranges::transform(patches, values.begin(), value_of);
  return quantile(values, share);
}

std::vector<Patch> near_plane(const std::vector<Patch>& patches, const Plane& plane,
                              double tolerance) {
  std::vector<Patch> near;
  std::ranges::copy_if(patches, std::back_inserter(near), [&](const Patch& patch) {
    return std::abs(patch.phase - plane.at(patch.place)) <= tolerance;
  });
  return near;
}

// The patches on the plane that bounds the others from above, or if `side` is -1 from below. Planes
// through random triples are tried, with a fixed seed.
std::vector<Patch> bounding_patches(const std::vector<Patch>& patches, double tolerance,
                                    double side) {
  const std::size_t stride = ceil_div(patches.size(), most_voters);
  const auto voters = static_cast<double>(ceil_div(patches.size(), stride));
  // Noise in the amplitudes widens the tolerance.
  Numbers jumps;
  for (std::size_t i = 1; i < patches.size(); ++i)
    jumps.push_back(std::abs(patches[i].amplitude - patches[i - 1].amplitude));
  const double least_amplitude =
      (1 - amplitude_tolerance) * quantile_of(patches, 0.95, &Patch::amplitude) -
      4 * quantile(jumps, 0.25);
  std::minstd_rand random(static_cast<unsigned>(tried_planes));
  const auto any = [&] { return patches[random() % patches.size()]; };
  std::optional<Plane> best;
  double most = 0;
  for (std::size_t attempt = 0; attempt < tried_planes; ++attempt) {
    // Air is likeliest among the patches that lie furthest to its side.
    const auto outer = [&] {
      return std::ranges::max({any(), any(), any(), any()}, {},
                              [&](const Patch& patch) { return side * patch.phase; });
    };
    const Plane plane = attempt % 2 == 0 ? fit_plane(std::array{outer(), outer(), outer()})
                                         : fit_plane(std::array{any(), any(), any()});
    double on = 0, close = 0, beyond = 0;
    for (std::size_t i = 0; i < patches.size(); i += stride) {
      const double height = side * (patches[i].phase - plane.at(patches[i].place));
      const bool is_on = std::abs(height) <= tolerance && patches[i].amplitude >= least_amplitude;
      on += is_on ? 1 : 0;
      close += is_on && std::abs(height) <= close_share * tolerance ? 1 : 0;
      beyond += height > 2.5 * tolerance ? 1 : 0;
    }
    if (on + 2 * close > most && on > least_air_share * voters &&
        beyond <= most_wrong_share * voters)
      std::tie(most, best) = std::pair(on + 2 * close, plane);
  }
  if (!best) return {};
  // The sample's thin rim lies within the tolerance too, but not within the air's own scatter.
  Plane plane = *best;
  std::vector<Patch> air = near_plane(patches, plane, tolerance);
  for (int round = 0; round < 4 && !air.empty(); ++round) {
    const double scatter = quantile_of(air, 0.5, [&](const Patch& patch) {
      return std::abs(patch.phase - plane.at(patch.place));
    });
    air = near_plane(patches, plane, std::min(std::max(4 * scatter, least_tolerance), tolerance));
    plane = fit_plane(air);
  }
  return air;
}

}  // namespace

Plane fit_plane(std::span<const Patch> patches) {
  double total = 1e-300;
  for (const Patch& patch : patches) total += patch.weight;
  Patch mean{};
  for (const auto& [place, phase, amplitude, weight] : patches) {
    mean.phase += phase * weight / total;
    for (std::size_t axis = 0; axis < 2; ++axis) mean.place[axis] += place[axis] * weight / total;
  }
  double down = 1e-6, mixed = 0, across = 1e-6;
  RowColumn rise{};
  for (const auto& [place, phase, amplitude, weight] : patches) {
    const double y = place[0] - mean.place[0], x = place[1] - mean.place[1], share = weight / total;
    down += share * y * y;
    mixed += share * y * x;
    across += share * x * x;
    rise = {rise[0] + share * y * (phase - mean.phase), rise[1] + share * x * (phase - mean.phase)};
  }
  const double area = down * across - mixed * mixed;
  Plane plane{
      0, {(rise[0] * across - rise[1] * mixed) / area, (rise[1] * down - rise[0] * mixed) / area}};
  plane.offset = mean.phase - plane.at(mean.place);
  return plane;
}

std::vector<Patch> find_air(const std::vector<Patch>& patches, bool is_electron) {
  if (patches.size() < least_patches) return {};
  const Plane whole = fit_plane(patches);
  const auto height = [&](const Patch& patch) { return patch.phase - whole.at(patch.place); };
  const double range = quantile_of(patches, 0.98, height) - quantile_of(patches, 0.02, height);
  const double tolerance = std::max(least_tolerance, tolerance_share * range);
  const auto brightness = [](const std::vector<Patch>& some, double share) {
    return some.empty() ? 0 : quantile_of(some, share, &Patch::amplitude);
  };
  // Matter lowers the phase of X-rays, and raises that of electrons. The other side counts only if
  // it is clearly brighter, as in a twin image.
  const double side = is_electron ? -1 : 1;
  std::vector<Patch> air = bounding_patches(patches, tolerance, side);
  const std::vector<Patch> other = bounding_patches(patches, tolerance, -side);
  const double to_beat = air.empty() ? brightness(patches, 0.5) : brightness(air, 0.5);
  if (brightness(other, 0.5) > (1 + amplitude_tolerance / 4) * to_beat) air = other;
  const double least = (1 - amplitude_tolerance) * brightness(air, 0.85);
  std::erase_if(air, [&](const Patch& patch) { return patch.amplitude < least; });
  // So few would fix the ramp poorly.
  if (static_cast<double>(air.size()) < least_air_share / 2 * static_cast<double>(patches.size()))
    air.clear();
  return air;
}

}  // namespace beamcl::ptycho
