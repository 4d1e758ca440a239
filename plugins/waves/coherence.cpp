#include "waves/coherence.hpp"

#include <numeric>

#include "base/partition.hpp"

#include "base/parallel.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t most_samples = 1 << 22;
// Orthogonal modes along each axis make fields that are nearly so, and few add to the strongest.
constexpr std::size_t mixed_pairs = 96;
constexpr std::size_t lattice_points = 192;
constexpr std::size_t most_pairs_in_a_line = 20000;

Numbers summed_intensity(const Lines& lines) {
  Numbers sum(lines.points);
  parallel_pieces(lines.points, 1024, [&](Range some) {
    for (std::size_t first = 0; first < lines.samples.size(); first += lines.points) {
      for (std::size_t i = some.first; i < some.end(); ++i)
        sum[i] += std::norm(lines.samples[first + i]);
    }
  });
  return sum;
}

Counts brightest_point(const Numbers& image, std::size_t columns) {
  const auto at = static_cast<std::size_t>(std::ranges::max_element(image) - image.begin());
  return {at % columns, at / columns};
}

// About `count` of them, at even steps over the light.
std::vector<std::size_t> lit_points(const Lines& lines, std::size_t count) {
  const Numbers sum = summed_intensity(lines);
  const double least = 1e-4 * std::ranges::max(sum);
  const auto is_lit = [&](double value) { return value >= least; };
  const auto first = static_cast<std::size_t>(std::ranges::find_if(sum, is_lit) - sum.begin()),
             end = static_cast<std::size_t>(sum.rend() -
                                            std::find_if(sum.rbegin(), sum.rend(), is_lit));
  std::vector<std::size_t> points;
  for (std::size_t i = first; i < end; i += ceil_div(end - first, count)) points.push_back(i);
  return points;
}

// `sampled` is the lattice's estimate of the power, over the truth.
double fraction_of(const StrongestMode& mode, const Numbers& intensity, double sampled) {
  return std::abs(sampled - 1) < 0.05
             ? std::min(mode.power / std::reduce(intensity.begin(), intensity.end()), 1.0)
             : NAN;
}

}  // namespace

Coherence Coherence::of_factors(const Factors& factors) {
  StrongPairs all = strong_pairs(factors, 1e-4);
  all.pairs.resize(std::min(all.pairs.size(), most_pairs_in_a_line));
  const auto some = static_cast<std::ptrdiff_t>(std::min(all.pairs.size(), mixed_pairs));
  const double power = std::reduce(all.powers.begin(), all.powers.begin() + some);
  Coherence found{.pairs = {all.pairs.begin(), all.pairs.begin() + some}};
  const std::array points{lit_points(factors[0], lattice_points),
                          lit_points(factors[1], lattice_points)};
  const Lines samples = fields_at(factors, found.pairs, points);
  const Numbers intensity = summed_intensity(samples);
  const StrongestMode mode = strongest_mode(samples);
  double sampled = std::reduce(intensity.begin(), intensity.end()) / power;
  const Counts peak = brightest_point(intensity, points[0].size());
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (points[axis].size() > 1) sampled *= static_cast<double>(points[axis][1] - points[axis][0]);
    std::array<std::vector<std::size_t>, 2> line;
    line[axis] = lit_points(factors[axis], std::max(lattice_points, 3 * factors[axis].members));
    line[1 - axis] = {points[1 - axis][peak[1 - axis]]};
    found.weights[axis] = mode_weights(fields_at(factors, all.pairs, line));
  }
  found.fraction = fraction_of(mode, intensity, sampled) * power / all.total;
  found.amounts = mode.amounts;
  return found;
}

Coherence Coherence::of_samples(const Lines& samples, const Counts& lattice, double cells_in_block,
                                double power, std::vector<MemberPair> pairs) {
  const Numbers intensity = summed_intensity(samples);
  const StrongestMode mode = strongest_mode(samples);
  Coherence found{.fraction = fraction_of(
                      mode, intensity,
                      std::reduce(intensity.begin(), intensity.end()) * cells_in_block / power),
                  .pairs = std::move(pairs),
                  .amounts = mode.amounts};
  const Counts peak = brightest_point(intensity, lattice[0]);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    Lines line{samples.members, 1, lattice[axis]};
    for (std::size_t member = 0; member < samples.members; ++member) {
      for (Counts at = {axis == 0 ? 0 : peak[0], axis == 1 ? 0 : peak[1]}; at[axis] < lattice[axis];
           ++at[axis])
        line.samples.push_back(samples.line(member, 0)[at[1] * lattice[0] + at[0]]);
    }
    found.weights[axis] = mode_weights(line);
  }
  return found;
}

Counts lattice_strides(const Factors& factors, std::size_t fields) {
  Counts lattice{factors[0].points, factors[1].points};
  while (lattice[0] * lattice[1] > std::clamp<std::size_t>(most_samples / fields, 1 << 10, 1 << 16))
    lattice[lattice[0] * (factors[1].members + 16) > lattice[1] * (factors[0].members + 16) ? 0
                                                                                            : 1] /=
        2;
  return {factors[0].points / lattice[0], factors[1].points / lattice[1]};
}

}  // namespace beamcl::waves
