#include "ptycho/series/projection.hpp"

#include <numbers>

#include "base/elements.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "ptycho/analysis/scan_geometry.hpp"

namespace beamcl::ptycho {
namespace {

// Of the best-lit row or column.
constexpr double kept_coverage = 0.25;
constexpr int lanczos_reach = 3;

// Along one axis.
Range well_lit_span(const Array& coverage, std::size_t axis) {
  const auto values = coverage.values<float>();
  Numbers sums(coverage.shape()[axis]);
  for (std::size_t row = 0, i = 0; row < coverage.shape()[0]; ++row) {
    for (std::size_t column = 0; column < coverage.shape()[1]; ++column)
      sums[axis == 0 ? row : column] += values[i++];
  }
  const auto is_lit = [least = kept_coverage * std::ranges::max(sums)](double sum) {
    return sum >= least;
  };
  const auto first = std::ranges::find_if(sums, is_lit);
  const auto end = std::find_if(sums.rbegin(), sums.rend(), is_lit).base();
  return {static_cast<std::size_t>(first - sums.begin()), static_cast<std::size_t>(end - first)};
}

double lanczos_weight(double distance) {
  const double turn = std::numbers::pi * distance;
  return std::abs(turn) < 1e-9
             ? 1
             : lanczos_reach * std::sin(turn) * std::sin(turn / lanczos_reach) / (turn * turn);
}

// The rows at these places, which stay within the span, as the columns of the result.
Array rows_as_columns(const Array& image, const Numbers& places, Range span) {
  const std::size_t columns = image.shape()[1];
  const auto from = image.values<float>();
  Array rows(DType::float32, {places.size(), columns});
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto to = rows.values<float>().subspan(i * columns, columns);
    double total = 0;
    for (int k = 1 - lanczos_reach; k <= lanczos_reach; ++k) {
      const double row = std::floor(places[i]) + k;
      const auto weight = static_cast<float>(lanczos_weight(row - places[i]));
      const auto own = static_cast<std::size_t>(
          std::clamp(row, static_cast<double>(span.first), static_cast<double>(span.end() - 1)));
      for (std::size_t column = 0; column < columns; ++column)
        to[column] += weight * from[own * columns + column];
      total += weight;
    }
    for (float& value : to) value /= static_cast<float>(total);
  }
  return with_axes_reversed(rows, 2);
}

void send_projection(const Communicator& processes, const Projection& own) {
  const Numbers numbers{static_cast<double>(own.scan),
                        own.corner[0],
                        own.corner[1],
                        static_cast<double>(own.orientation),
                        own.fit.residual,
                        own.fit.noise_residual,
                        own.iterations,
                        own.air_fraction,
                        own.wavelength,
                        own.angle};
  for (const Array& part :
       {to_array(numbers, {numbers.size()}), bytes_of(own.fault),
        bytes_of(joined(own.warnings, "\n")), own.phase, own.amplitude, own.probe})
    processes.send(0, part);
}

Projection receive_projection(const Communicator& processes, std::size_t from) {
  const Numbers numbers = to_vector<double>(processes.receive(from));
  return {.scan = static_cast<std::size_t>(numbers[0]),
          .fault = text_of(processes.receive(from)),
          .warnings = split(text_of(processes.receive(from)), "\n"),
          .phase = processes.receive(from),
          .amplitude = processes.receive(from),
          .corner = {numbers[1], numbers[2]},
          .probe = processes.receive(from),
          .orientation = static_cast<Orientation>(numbers[3]),
          .fit = {numbers[4], numbers[5]},
          .iterations = numbers[6],
          .air_fraction = numbers[7],
          .wavelength = numbers[8],
          .angle = numbers[9]};
}

}  // namespace

// A weaker beam raises the residual and the noise's alike. No beam at all leaves only noise.
bool ScanFit::is_poor_beside(const ScanFit& usual) const {
  return residual / noise_residual > std::max(1.5 * usual.residual / usual.noise_residual, 1.3) ||
         residual > std::max(3 * usual.residual, 0.15) ||
         (residual > 0.6 && residual > 1.5 * usual.residual);
}

ScanFit usual_fit(const std::vector<Projection>& projections) {
  Numbers residuals, noise;
  for (const Projection& own : projections) {
    if (!own.is_solved()) continue;
    residuals.push_back(own.fit.residual);
    noise.push_back(own.fit.noise_residual);
  }
  // Of two, the better one.
  return {quantile(residuals, 0.49), quantile(noise, 0.49)};
}

Projection Projection::of(const Result& result, const RowColumn& own_pixel, double lattice_pixel) {
  const auto figure = [&](const char* name) { return std::get<double>(result.figures.at(name)); };
  const State state = State::from(result.arrays.at("state"));
  Projection made{
      .phase = result.arrays.at("phase"),
      .amplitude = result.arrays.at("amplitude"),
      .probe = result.arrays.at("probe"),
      .orientation = state.orientation,
      .fit = {figure("residual"), figure("noise_residual")},
      .iterations = static_cast<double>(std::get<std::int64_t>(result.figures.at("iterations"))),
      .air_fraction = figure("air_fraction")};
  const RowColumn beam = beam_centre(made.probe);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Range span = well_lit_span(result.arrays.at("coverage"), axis);
    // A pixel lies at the position that brought the middle of the beam onto it.
    const double first = state.origin[axis] - beam[axis], scale = own_pixel[axis] / lattice_pixel;
    made.corner[axis] = std::round((first + static_cast<double>(span.first)) * scale);
    Numbers places(std::max(std::lround(static_cast<double>(span.count) * scale), 1L));
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i] = (made.corner[axis] + static_cast<double>(i)) / scale - first;
    made.phase = rows_as_columns(made.phase, places, span);
    made.amplitude = rows_as_columns(made.amplitude, places, span);
  }
  return made;
}

std::vector<Projection> gather_projections(const Communicator& processes,
                                           std::vector<Projection> own) {
  const std::vector<Array> counts = processes.gather(to_array<std::size_t>({own.size()}, {1}));
  if (!processes.is_first_process()) {
    for (const Projection& each : own) send_projection(processes, each);
    return {};
  }
  for (std::size_t from = 1; from < counts.size(); ++from) {
    for (std::size_t i = 0; i < counts[from].values<std::size_t>()[0]; ++i)
      own.push_back(receive_projection(processes, from));
  }
  return own;
}

}  // namespace beamcl::ptycho
