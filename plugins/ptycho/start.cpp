#include "start.hpp"

#include <numeric>

#include "elements.hpp"

namespace beamcl::ptycho {
namespace {

// Gaps and dead pixels take the mean of their lit neighbours, from the edges inwards.
void fill_gaps(std::vector<double>& frame, std::size_t columns) {
  constexpr int widest_gap = 16;
  for (int pass = 0; pass < widest_gap / 2; ++pass) {
    const std::vector<double> before = frame;
    for (std::size_t pixel = columns; pixel + columns < frame.size(); ++pixel) {
      if (before[pixel] > 0) continue;
      double sum = 0;
      int lit = 0;
      for (const std::size_t near : {pixel - 1, pixel + 1, pixel - columns, pixel + columns}) {
        sum += before[near];
        lit += before[near] > 0 ? 1 : 0;
      }
      if (lit > 0) frame[pixel] = sum / lit;
    }
  }
}

// The wave of flat phase whose far field is the mean frame, centred in the window.
std::vector<Complex> estimate_probe(const Problem& problem, std::vector<double> mean_frame) {
  const std::size_t rows = problem.rows;
  const std::size_t columns = problem.columns;
  const auto centred = [&](std::size_t i) {
    return centred_index(i / columns, i % columns, rows, columns);
  };
  fill_gaps(mean_frame, columns);
  std::vector<Complex> wave(problem.frame_pixels());
  for (std::size_t i = 0; i < wave.size(); ++i) wave[i] = std::sqrt(mean_frame[centred(i)]);
  HostFft({rows, columns}).inverse(wave);
  std::vector<Complex> probe(wave.size());
  for (std::size_t i = 0; i < wave.size(); ++i) probe[centred(i)] = wave[i];
  return probe;
}

}  // namespace

Start make_start(const Problem& problem, const Summary& summary) {
  if (problem.probe.size() == 0) {
    problem.log.info("no probe was given: starting from the mean frame, with a flat phase");
    return {estimate_probe(problem, summary.mean_frame)};
  }
  Start start{to_vector<Complex>(problem.probe)};
  double power = 0;
  for (const Complex& value : start.probe) power += std::norm(value);
  const double scale =
      std::sqrt(std::accumulate(summary.mean_frame.begin(), summary.mean_frame.end(), 0.0) / power);
  if (problem.options.fix_probe) {
    start.object = scale;
  } else {
    problem.log.info("scaled the probe by {:.4g} to match the mean frame", scale);
    start.probe_scale = scale;
    for (Complex& value : start.probe) value *= scale;
  }
  return start;
}

}  // namespace beamcl::ptycho
