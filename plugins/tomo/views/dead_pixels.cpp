#include "tomo/views/dead_pixels.hpp"

#include <numeric>

#include "base/elements.hpp"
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
// A dim pixel must have so many times the noise, or it lies in a shadow.
constexpr double least_signal = 8;
// Transmissions that tell a pixel without light, and a stuck one, from their neighbours.
constexpr double clear_neighbour = 0.05;
constexpr double shaded_neighbour = 0.9;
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

void mark_dead_pixels(Calibration& calibration, std::size_t columns, double noise) {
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
                     (own < least_signal * noise ||
                      is_in_a_hole(std::span(given).subspan(i - column, columns), column, bright))))
        calibration[i].gain = 0;
    }
  });
}

// The flats miss a pixel that has died since, or that is stuck near the beam's level. Three views
// show it, since the sample's own features move.
void mark_pixels_that_never_change(CalibratedViews& views) {
  const std::size_t count = views.frames->count(), columns = views.frames->shape()[1];
  if (count < 6 || views.frames->block().frames > deepest_frame_block) return;
  std::array<Array, 3> frames;
  parallel_each(3, [&](std::size_t i) {
    frames[i] = read_frame(*views.frames, count * (2 * i + 1) / 6).converted(DType::float32);
  });
  const std::array raw{frames[0].values<float>(), frames[1].values<float>(),
                       frames[2].values<float>()};
  const Calibration given = views.groups[0];
  const auto seen = [&](std::size_t view, std::size_t i) {
    return (raw[view][i] - given[i].dark) * given[i].gain;
  };
  const auto has_no_light = [&](std::size_t view, std::size_t i) {
    const auto is_clear = [&](std::size_t other) {
      return other >= given.size() || seen(view, other) > clear_neighbour;
    };
    return seen(view, i) < least_transmission &&
           std::ranges::all_of(std::array{i - 1, i + 1, i - columns, i + columns}, is_clear);
  };
  parallel_pieces(given.size(), 1 << 16, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i) {
      if (i % columns == 0 || (i + 1) % columns == 0) continue;
      const auto is_shaded = [&](std::size_t view) {
        return std::max(seen(view, i - 1), seen(view, i + 1)) < shaded_neighbour;
      };
      const bool is_stuck = raw[0][i] == raw[1][i] && raw[0][i] == raw[2][i] &&
                            std::abs(seen(0, i) - 1) < 1e-6 &&
                            (is_shaded(0) || is_shaded(1) || is_shaded(2));
      if (!is_stuck && !(has_no_light(0, i) && has_no_light(1, i) && has_no_light(2, i))) continue;
      for (Calibration& group : views.groups) group[i].gain = 0;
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

CalibratedViews without_dead_pixels(CalibratedViews views, double noise, const Log& log) {
  const std::size_t columns = views.frames->shape()[1];
  for (Calibration& calibration : views.groups) mark_dead_pixels(calibration, columns, noise);
  mark_pixels_that_never_change(views);
  const std::vector<std::size_t> rows = live_rows(views.groups[0], columns);
  std::size_t dead = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) dead += rows[row] != row ? 1 : 0;
  if (dead == 0) return views;
  log.info("{} rows have no beam, and repeat their neighbours", dead);
  return views.of_rows(rows);
}

}  // namespace beamcl::tomo
