#include "ptycho/start/start.hpp"

#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "ptycho/model/modes.hpp"
#include "ptycho/start/defocus.hpp"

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

// The wave that gives the mean frame: with a flat phase in the near field, and in the far field
// centred in the window and defocused.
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

Array as_probe(const std::vector<Complex>& modes, const Problem& problem) {
  return to_array(with_modes(modes, problem.rows, problem.columns, problem.options.modes),
                  {problem.options.modes, problem.rows, problem.columns});
}

Array flat_object(const Problem& problem, std::complex<float> value) {
  Array object(DType::complex64, {problem.object_rows, problem.object_columns});
  std::ranges::fill(object.values<std::complex<float>>(), value);
  return object;
}

// New ground starts at the mean of the old.
Array moved_object(const Problem& problem, const Array& old, const RowColumn& offset) {
  const auto values = old.values<std::complex<float>>();
  const Complex sum = std::accumulate(values.begin(), values.end(), Complex(),
                                      [](Complex a, Complex b) { return a + b; });
  Array object = flat_object(
      problem, std::complex<float>(values.empty() ? 1 : sum / static_cast<double>(values.size())));
  const auto target = object.values<std::complex<float>>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t row = i / old.shape()[1] + static_cast<std::size_t>(std::llround(offset[0]));
    const std::size_t column =
        i % old.shape()[1] + static_cast<std::size_t>(std::llround(offset[1]));
    if (row < problem.object_rows && column < problem.object_columns)
      target[row * problem.object_columns + column] = values[i];
  }
  return object;
}

// The scan may have grown, and the model may be another.
State adapted(State state, const Problem& problem, const SolverEntry& solver) {
  const Options& options = problem.options;
  const RowColumn offset{std::round(state.origin[0] - problem.origin[0]),
                         std::round(state.origin[1] - problem.origin[1])};
  state.object = moved_object(problem, state.object, offset);
  const bool has_other_modes = state.probe.shape()[0] != options.modes;
  state.probe = as_probe(to_vector<Complex>(state.probe), problem);
  std::vector<RowColumn> positions = problem.positions;
  const auto reach = static_cast<double>(options.max_shift);
  bool has_moved = false;
  for (std::size_t frame = 0; frame < state.positions.size(); ++frame) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double old = state.positions[frame][axis] + offset[axis];
      double& own = positions[frame][axis];
      if (options.refine_positions) own = std::clamp(old, own - reach, own + reach);
      has_moved |= std::round(own) != std::round(old);
    }
  }
  state.positions = positions;
  if (has_moved || has_other_modes || !solver.can_go_on(problem, state.of_solver)) {
    state.of_solver.clear();
    state.restart = state.residuals.size();
  }
  return state;
}

Start fresh_start(const Problem& problem, const Counts& counts, const Summary& summary) {
  Start start{{.positions = problem.positions}};
  double level = 1;
  std::vector<Complex> probe = to_vector<Complex>(problem.probe);
  if (probe.empty()) {
    const bool is_near = problem.options.is_near_field();
    const RowColumn defocus = is_near ? RowColumn{} : find_defocus(problem, counts, summary);
    if (!is_near) start.defocus = defocus[1];
    problem.log.info(
        "no probe was given: starting from the mean frame, with {}",
        defocus == RowColumn{} ? "a flat phase" : fmt::format("a defocus of {:.3g}", defocus[1]));
    probe = estimate_probe(problem, summary.mean_frame, defocus);
  } else {
    double power = 0;
    for (const Complex& value : probe) power += std::norm(value);
    const double scale = std::sqrt(
        std::accumulate(summary.mean_frame.begin(), summary.mean_frame.end(), 0.0) / power);
    (problem.options.fix_probe ? level : start.state.probe_scale) = scale;
    if (!problem.options.fix_probe)
      problem.log.info("scaled the probe by {:.4g} to match the mean frame", scale);
    for (Complex& value : probe) value *= start.state.probe_scale;
  }
  start.state.probe = as_probe(probe, problem);
  start.state.object = flat_object(problem, static_cast<float>(level));
  return start;
}

}  // namespace

Start make_start(const Problem& problem, const Counts& counts, const Summary& summary,
                 const SolverEntry& solver) {
  Start start = problem.resumed ? Start{adapted(*problem.resumed, problem, solver)}
                                : fresh_start(problem, counts, summary);
  State& state = start.state;
  if (problem.resumed)
    problem.log.info("going on after iteration {}, with the state's probe and orientation",
                     state.residuals.size());
  state.origin = problem.origin;
  state.orientation = problem.options.orientation;
  state.background.resize(problem.options.background ? problem.frame_pixels() : 0);
  return start;
}

}  // namespace beamcl::ptycho
