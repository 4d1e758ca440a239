#include "ptycho/solvers/lbfgs/scales.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "ptycho/model/coverage.hpp"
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

}  // namespace

Numbers find_scales(const Problem& problem, const Summary& summary, const ScaledPoint& point,
                    bool holds_probe, Communicator& ranks) {
  const std::vector<float> intensity = intensity_of(problem, point.unknowns);
  const auto coverage = coverage_in(point.box, problem, intensity, point.positions, point.weights);
  const VectorLayout layout(problem, coverage.size());
  const double damping = object_damping * ranks.max(std::ranges::max(coverage));
  Numbers scales(2 * layout.size);
  // All the light that leaves the object.
  Numbers transmitted{0};
  for (std::size_t i = 2 * layout.object_start; i < scales.size(); ++i) {
    const double own = coverage[i / 2 - layout.object_start];
    scales[i] = 1 / (own + damping);
    transmitted[0] += point.ownership[i] * own * point.unknowns[i] * point.unknowns[i];
  }
  ranks.sum(transmitted);

  const std::size_t pixels = problem.frame_pixels();
  const double of_probe = std::accumulate(intensity.begin(), intensity.end(), 0.0) / transmitted[0];
  const std::vector<float> envelope = beam_envelope(problem, intensity);
  for (std::size_t i = 0; i < 2 * layout.background_start && !holds_probe; ++i) {
    const std::size_t pixel = i / 2 % pixels;
    if (problem.support.empty() || problem.support[pixel] != 0)
      scales[i] = i < 2 * pixels ? of_probe : of_probe * envelope[pixel];
  }
  // A root's curvature is the number of frames times the background's share of the counts.
  for (std::size_t pixel = 0; pixel < pixels && problem.options.background; ++pixel) {
    const std::size_t i = 2 * layout.background_start + pixel;
    const double share = std::pow(point.unknowns[i], 2) / (summary.mean_frame[pixel] + 1e-300);
    scales[i] =
        1 / (static_cast<double>(problem.frames) * std::clamp(share, least_background_share, 1.0));
  }
  return scales;
}

// The light that falls on the object's slopes. A slope that the whole window shares only turns the
// wave's phase, which no detector sees.
Numbers position_curvatures(const Problem& problem, const ScaledPoint& point, Communicator& ranks) {
  const std::vector<float> intensity = intensity_of(problem, point.unknowns);
  const std::size_t columns = point.box[1].count, pixels = point.box[0].count * columns;
  const double* object = &point.unknowns[2 * VectorLayout(problem, pixels).object_start];
  const auto value = [&](std::size_t i) { return Complex(object[2 * i], object[2 * i + 1]); };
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
        const Complex here = value(i), below = value(i + columns), beside = value(i + 1);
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

}  // namespace beamcl::ptycho
