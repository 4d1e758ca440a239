#include "ptycho/start/probe_estimate.hpp"

#include <numbers>

#include "ptycho/model/modes.hpp"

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

}  // namespace

std::vector<Complex> estimate_probe(const Problem& problem, std::vector<double> mean_frame,
                                    const RowColumn& defocus) {
  const std::size_t rows = problem.rows;
  const std::size_t columns = problem.columns;
  const HostFft fft({rows, columns});
  const RowColumn middle = centre_of_mass(mean_frame, columns);
  fill_gaps(mean_frame, columns);
  std::vector<Complex> wave(problem.frame_pixels());
  const auto pixel_of = [&](std::size_t i) { return problem.pixel_of(i / columns, i % columns); };
  for (std::size_t i = 0; i < wave.size(); ++i) wave[i] = std::sqrt(mean_frame[pixel_of(i)]);
  if (problem.options.is_near_field()) fft.forward(wave);
  for (std::size_t i = 0; i < wave.size(); ++i) {
    const std::array place{pixel_of(i) / columns, pixel_of(i) % columns};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double turns = defocus[axis] *
                           std::pow(static_cast<double>(place[axis]) - middle[axis], 2) /
                           static_cast<double>(axis == 0 ? rows : columns);
      wave[i] *= problem.options.is_near_field() ? std::conj(problem.transfer(axis, place[axis], 0))
                                                 : std::polar(1.0, -std::numbers::pi * turns);
    }
  }
  fft.inverse(wave);
  std::vector<Complex> probe(wave.size());
  for (std::size_t i = 0; i < wave.size(); ++i) probe[pixel_of(i)] = wave[i];
  return probe;
}

std::vector<Complex> mirrored_probe(const Problem& problem, const std::vector<Complex>& modes) {
  const std::size_t rows = problem.rows, columns = problem.columns;
  std::vector<Complex> mirrored(modes.size());
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const std::size_t pixel = i % problem.frame_pixels();
    const std::size_t row = (rows / 2 * 2 - pixel / columns) % rows;
    const std::size_t column = (columns / 2 * 2 - pixel % columns) % columns;
    mirrored[i - pixel + row * columns + column] = std::conj(modes[i]);
  }
  return mirrored;
}

}  // namespace beamcl::ptycho
