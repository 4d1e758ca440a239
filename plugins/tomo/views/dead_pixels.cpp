#include "tomo/views/dead_pixels.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "base/statistics.hpp"

namespace beamcl::tomo {
namespace {

// Of the bright beam: a dead pixel has less than the first, and its neighbours more than the
// second.
constexpr double dead_share = 0.02;
constexpr double lit_share = 0.2;
// A hot pixel exceeds each of its neighbours by this factor.
constexpr double hot_factor = 2;
constexpr std::size_t most_dead_rows = 2;

float beam_of(const DarkAndGain& pixel) {
  return pixel.gain > 0 ? 1 / pixel.gain : 0;
}

// The shadow of a slit is dim too, but it fades, and is lit on one side only.
bool is_in_a_hole(std::span<const DarkAndGain> row, std::size_t column, double bright) {
  for (const bool leftward : {true, false}) {
    for (std::size_t distance = 1;; ++distance) {
      const std::size_t other = leftward ? column - distance : column + distance;
      if (distance > fill_reach) return false;
      if (other >= row.size() && distance > one_sided_reach) return false;
      if (other >= row.size() || beam_of(row[other]) > lit_share * bright) break;
      if (beam_of(row[other]) > dead_share * bright) return false;
    }
  }
  return true;
}

void mark_dead_pixels(Calibration& calibration, std::size_t columns) {
  const Calibration given = calibration;
  const double bright = bright_beam(given);
  parallel_pieces(given.size() / columns, 16, [&](Range rows) {
    for (std::size_t i = rows.first * columns; i < rows.end() * columns; ++i) {
      const std::size_t column = i % columns;
      const float own = beam_of(given[i]);
      // Gains are compared, since they need no division.
      const auto is_far_dimmer = [&](std::size_t other) {
        return other >= given.size() || given[other].gain > hot_factor * given[i].gain;
      };
      const bool is_hot = column > 0 && column + 1 < columns && is_far_dimmer(i - 1) &&
                          is_far_dimmer(i + 1) && is_far_dimmer(i - columns) &&
                          is_far_dimmer(i + columns) && own > 1.5 * bright;
      if (is_hot || (own < dead_share * bright &&
                     is_in_a_hole(std::span(given).subspan(i - column, columns), column, bright)))
        calibration[i].gain = 0;
    }
  });
}

std::vector<std::size_t> live_rows(const Calibration& calibration, std::size_t columns) {
  const double bright = bright_beam(calibration);
  Numbers beams(calibration.size() / columns);
  parallel_each(beams.size(), [&](std::size_t row) {
    for (const DarkAndGain& pixel : std::span(calibration).subspan(row * columns, columns))
      beams[row] += beam_of(pixel) / bright / static_cast<double>(columns);
  });
  std::vector<std::size_t> rows = indices_in({0, beams.size()});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t distance = most_dead_rows; distance > 0 && beams[row] < dead_share;
         --distance) {
      for (const std::size_t other : {row + distance, row - distance}) {
        if (other < rows.size() && beams[other] > lit_share) rows[row] = other;
      }
    }
  }
  return rows;
}

}  // namespace

double bright_beam(const Calibration& calibration) {
  std::vector<float> beams;
  for (std::size_t i = 0; i < calibration.size(); i += ceil_div(calibration.size(), 1 << 16) | 1U)
    beams.push_back(beam_of(calibration[i]));
  return quantile(beams, 0.95);
}

CalibratedViews without_dead_pixels(CalibratedViews views) {
  const std::size_t columns = views.frames->shape()[1];
  for (Calibration& calibration : views.groups) mark_dead_pixels(calibration, columns);
  const std::vector<std::size_t> rows = live_rows(views.groups[0], columns);
  return rows == indices_in({0, rows.size()}) ? views : views.of_rows(rows);
}

}  // namespace beamcl::tomo
