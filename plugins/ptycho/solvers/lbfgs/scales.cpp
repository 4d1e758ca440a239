#include "ptycho/solvers/lbfgs/scales.hpp"

#include <algorithm>
#include <numeric>

#include "base/memory/large_vector.hpp"
#include "base/parallel.hpp"
#include "ptycho/model/coverage.hpp"
#include "ptycho/model/multislice/slices.hpp"
#include "ptycho/model/smoothing.hpp"

namespace beamcl::ptycho {
namespace {

// Of the largest coverage: dim pixels, whose noise is large, move slowly.
constexpr double object_damping = 0.01;
// Of the mean curvature: a frame on a blank part of the sample stays where it is.
constexpr double position_damping = 0.2;
// Of the beam's typical intensity. Where it is dimmer, the weaker modes move ever more slowly.
constexpr double edge_of_beam = 0.03;

constexpr double least_background_share = 0.1;
// Of the eigenprobes' weights, which start at zero.
constexpr double least_weight_squared = 1e-3;
constexpr std::size_t most_planes = 5;
constexpr std::size_t pixels_in_a_task = 16384;

// 1 within the beam, and falling with its intensity outside.
std::vector<float> beam_envelope(const Problem& problem, const std::vector<float>& intensity) {
  std::vector<float> envelope = intensity;
  for (int pass = 0; pass < 2; ++pass)
    envelope = box_mean(envelope, problem.columns, std::max<std::size_t>(problem.columns / 32, 1));
  const double typical =
      std::inner_product(envelope.begin(), envelope.end(), envelope.begin(), 0.0) /
      std::accumulate(envelope.begin(), envelope.end(), 1e-300);
  for (float& value : envelope)
    value = static_cast<float>(std::pow(value / (value + edge_of_beam * typical + 1e-300), 2));
  return envelope;
}

// The beam spreads on its way through the slices. A few of them stand for all.
std::vector<float> mean_intensity(const Problem& problem, const ScaledPoint& point) {
  const std::size_t slices = problem.options.slices, planes = std::min(slices, most_planes);
  std::vector<std::vector<float>> intensities(planes);
  parallel_each(planes, [&](std::size_t plane) {
    const std::size_t slice = plane * (slices - 1) / (planes - 1);
    std::vector<Complex> modes(problem.options.modes * problem.frame_pixels());
    for (std::size_t i = 0; i < modes.size(); ++i)
      modes[i] = {point.unknowns[2 * i], point.unknowns[2 * i + 1]};
    propagate_probe(
        problem, {static_cast<double>(slice) * point.geometry.spacing, point.geometry.tilt}, modes);
    intensities[plane].resize(problem.frame_pixels());
    for (std::size_t i = 0; i < modes.size(); ++i)
      intensities[plane][i % problem.frame_pixels()] +=
          static_cast<float>(std::norm(modes[i]) / static_cast<double>(planes));
  });
  for (std::size_t plane = 1; plane < planes; ++plane)
    std::ranges::transform(intensities[0], intensities[plane], intensities[0].begin(), std::plus());
  return intensities[0];
}

// A slice's light is what the slices before it let through, and its gradient comes back through
// those behind it. So its curvature has the mean transmission of all the others.
Numbers slice_transmissions(const Problem& problem, const ScaledPoint& point,
                            const std::vector<float>& coverage, Communicator& ranks) {
  const std::size_t slices = problem.options.slices;
  const std::size_t start = 2 * VectorLayout(problem, coverage.size()).object_start;
  const auto parts = pieces({0, coverage.size()}, pixels_in_a_task);
  std::vector<Numbers> of_parts(parts.size(), Numbers(slices + 1));
  parallel_each(parts.size(), [&](std::size_t part) {
    for (std::size_t slice = 0; slice < slices; ++slice) {
      const double* values = &point.unknowns[start + 2 * slice * coverage.size()];
      double light = 0, passed = 0;
      for (std::size_t i = parts[part].first; i < parts[part].end(); ++i) {
        const double own = point.ownership[start + 2 * i] * coverage[i];
        light += own;
        passed += own * (values[2 * i] * values[2 * i] + values[2 * i + 1] * values[2 * i + 1]);
      }
      of_parts[part][slice] = passed;
      of_parts[part][slices] = light;
    }
  });
  Numbers sums(slices + 1);
  for (const Numbers& own : of_parts) std::ranges::transform(sums, own, sums.begin(), std::plus());
  ranks.sum(sums);
  for (std::size_t slice = 0; slice < slices; ++slice) sums[slice] /= sums[slices];
  sums.pop_back();
  return sums;
}

}  // namespace

void find_scales(const Problem& problem, const Summary& summary, const ScaledPoint& point,
                 bool holds_probe, Communicator& ranks, Numbers& scales) {
  const std::vector<float> intensity = intensity_of(problem, point.unknowns);
  const auto coverage = coverage_in(
      point.box, problem, problem.options.slices == 1 ? intensity : mean_intensity(problem, point),
      point.positions, point.weights);
  const VectorLayout layout(problem, coverage.size());
  const double damping =
      object_damping * ranks.max(std::reduce(coverage.begin(), coverage.end(), 0.0F,
                                             [](float a, float b) { return std::max(a, b); }));
  const Numbers of_slices = slice_transmissions(problem, point, coverage, ranks);
  const double transmission =
      std::reduce(of_slices.begin(), of_slices.end(), 1.0, std::multiplies());
  if (scales.empty()) scales = with_room_for<double>(2 * layout.size);
  scales.resize(2 * layout.size);
  parallel_pieces(coverage.size(), pixels_in_a_task, [&](Range part) {
    for (std::size_t slice = 0; slice < of_slices.size(); ++slice) {
      // All slices take the same step at low frequencies, where the beam cannot tell them apart.
      const double factor =
          std::sqrt(static_cast<double>(of_slices.size())) * transmission / of_slices[slice];
      double* own = &scales[2 * (layout.object_start + slice * coverage.size())];
      for (std::size_t i = part.first; i < part.end(); ++i)
        own[2 * i] = own[2 * i + 1] =
            1 / (factor * (coverage[i] + damping) + 2 * point.depth_weight);
    }
  });

  const std::size_t pixels = problem.frame_pixels(), modes = problem.options.modes;
  Numbers factors(problem.options.probes());
  std::fill_n(factors.begin(), modes, holds_probe ? 0 : 1);
  for (std::size_t e = 0; e < problem.options.vary_probe && !point.probe_weights.empty(); ++e) {
    double squares = 0;
    for (std::size_t i = e; i < point.probe_weights.size(); i += problem.options.probe_weights())
      squares += point.probe_weights[i] * point.probe_weights[i];
    factors[modes + e] = 1 / (squares / static_cast<double>(problem.frames) + least_weight_squared);
  }
  const double of_probe =
      1 / (transmission * std::reduce(point.weights.begin(), point.weights.end()));
  const auto envelope =
      factors.size() > 1 ? beam_envelope(problem, intensity) : std::vector<float>();
  for (std::size_t probe = 0, i = 0; probe < factors.size(); ++probe) {
    for (std::size_t pixel = 0; pixel < pixels; ++pixel, i += 2) {
      const bool is_free = problem.support.empty() || problem.support[pixel] != 0;
      scales[i] = scales[i + 1] =
          is_free ? factors[probe] * of_probe * (probe == 0 ? 1 : envelope[pixel]) : 0;
    }
  }
  // A root's curvature is the number of frames times the background's share of the counts.
  for (std::size_t pixel = 0; pixel < pixels && problem.options.background; ++pixel) {
    const std::size_t i = 2 * layout.background_start + pixel;
    const double share = std::pow(point.unknowns[i], 2) / (summary.mean_frame[pixel] + 1e-300);
    scales[i] =
        1 / (static_cast<double>(problem.frames) * std::clamp(share, least_background_share, 1.0));
  }
}

// The light that falls on the object's slopes. A slope that the whole window shares only turns the
// wave's phase, which no detector sees.
Numbers position_curvatures(const Problem& problem, const ScaledPoint& point, Communicator& ranks) {
  const std::vector<float> intensity = intensity_of(problem, point.unknowns);
  const std::size_t columns = point.box[1].count, pixels = point.box[0].count * columns;
  const double* object = &point.unknowns[2 * VectorLayout(problem, pixels).object_start];
  std::vector<Complex> product(pixels, 1);
  for (std::size_t slice = 0; slice < problem.options.slices; ++slice, object += 2 * pixels) {
    for (std::size_t i = 0; i < pixels; ++i)
      product[i] *= Complex(object[2 * i], object[2 * i + 1]);
  }
  Numbers curvatures(problem.frames);
  parallel_each(point.own_frames.size(), [&](std::size_t index) {
    const std::size_t frame = point.own_frames[index];
    const std::size_t corner =
        (std::lround(point.positions[frame][0]) - point.box[0].first) * columns +
        std::lround(point.positions[frame][1]) - point.box[1].first;
    double power = 0;
    std::array<Complex, 2> likeness{};
    const std::size_t stride = ceil_div(std::min(problem.rows, problem.columns), 48);
    for (std::size_t row = 0; row + 1 < problem.rows; row += stride) {
      for (std::size_t column = 0; column + 1 < problem.columns; column += stride) {
        const std::size_t i = corner + row * columns + column;
        const double light = intensity[row * problem.columns + column];
        const Complex here = product[i], below = product[i + columns], beside = product[i + 1];
        power += light * (2 * std::norm(here) + std::norm(below) + std::norm(beside));
        likeness[0] += light * std::conj(here) * below;
        likeness[1] += light * std::conj(here) * beside;
      }
    }
    curvatures[frame] = point.weights[frame] * static_cast<double>(stride * stride) *
                        std::max(power - 2 * (std::abs(likeness[0]) + std::abs(likeness[1])), 0.0) /
                        4;
  });
  ranks.sum(curvatures);
  const double mean =
      std::reduce(curvatures.begin(), curvatures.end()) / static_cast<double>(problem.frames);
  for (std::size_t frame = 0; frame < problem.frames; ++frame)
    curvatures[frame] += point.weights[frame] > 0 ? position_damping * mean : 0;
  return curvatures;
}

// A drift moves the wave over slice s as s times that shift would. A longer step moves each ray by
// its frequency times the propagation.
Numbers depth_curvatures(const Problem& problem, const Summary& summary, const ScaledPoint& point,
                         const Numbers& of_positions) {
  const auto slices = static_cast<double>(problem.options.slices);
  const double of_drift =
      std::reduce(of_positions.begin(), of_positions.end()) * (slices - 1) * (2 * slices - 1) / 6;
  const SliceStep step = problem.slice_step(point.geometry);
  double squares = 0, total = 1e-300;
  for (std::size_t row = 0; row < problem.rows; ++row) {
    for (std::size_t column = 0; column < problem.columns; ++column) {
      const double counts = summary.mean_frame[problem.pixel_of(row, column)];
      squares += counts * (std::pow(step.propagation[0] * frequency(row, problem.rows), 2) +
                           std::pow(step.propagation[1] * frequency(column, problem.columns), 2));
      total += counts;
    }
  }
  Numbers curvatures{problem.options.refine_spacing ? of_drift * squares / total : 0};
  for (const double drift : problem.drift_by_tilt(point.geometry))
    curvatures.push_back(problem.options.refine_tilt ? of_drift * drift * drift : 0);
  return curvatures;
}

}  // namespace beamcl::ptycho
