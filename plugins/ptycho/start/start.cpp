#include "ptycho/start/start.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "ptycho/electrons/electron_probe.hpp"
#include "ptycho/model/modes.hpp"
#include "ptycho/model/multislice/slices.hpp"
#include "ptycho/start/defocus.hpp"
#include "ptycho/start/probe_estimate.hpp"
#include "ptycho/start/search.hpp"

namespace beamcl::ptycho {
namespace {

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
  // What falls above or to the left wraps to a large index.
  const auto top = static_cast<std::size_t>(std::llround(offset[0])),
             left = static_cast<std::size_t>(std::llround(offset[1]));
  const std::size_t columns = old.shape()[1];
  for (std::size_t row = 0; row < old.shape()[0]; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      if (top + row < problem.object_rows && left + column < problem.object_columns)
        target[(top + row) * problem.object_columns + left + column] =
            values[row * columns + column];
    }
  }
  return object;
}

Array moved_slices(const Problem& problem, const Array& old, const RowColumn& offset) {
  Array all(DType::complex64, {old.shape()[0], problem.object_rows, problem.object_columns});
  for (std::size_t i = 0; i < old.shape()[0]; ++i)
    copy_rows(moved_object(problem, slice(old, i), offset).data(), all, {i, 1});
  return all;
}

// The scan may have grown, and the model may be another.
State adapted(State state, const Problem& problem, const SolverEntry& solver) {
  const Options& options = problem.options;
  const RowColumn offset{std::round(state.origin[0] - problem.origin[0]),
                         std::round(state.origin[1] - problem.origin[1])};
  state.set_object_from_slices(moved_slices(problem, state.object_as_slices(), offset));
  adapt_slices(problem, state);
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
  if (!state.gains.empty()) state.gains.resize(problem.frames, 1);
  if (state.eigenprobes.size() != options.vary_probe * problem.frame_pixels())
    state.eigenprobes = {};
  state.probe_weights.resize(state.eigenprobes.size() > 0 ? problem.frames * options.probe_weights()
                                                          : 0);
  if (has_moved || has_other_modes || !solver.can_go_on(problem, state.of_solver)) {
    state.of_solver.clear();
    state.restart = state.residuals.size();
  }
  return state;
}

// Through some of the windows, on average.
double transmitted_power(const Problem& problem, const std::vector<Complex>& probe,
                         const Array& object) {
  const std::size_t step =
      problem.object.size() > 0 ? ceil_div(problem.frames, 64) : problem.frames;
  const auto values = object.values<std::complex<float>>();
  double power = 0, windows = 0;
  for (std::size_t frame = 0; frame < problem.frames; frame += step) {
    ++windows;
    const auto [top, left] = problem.place(problem.positions[frame]).corner;
    for (std::size_t i = 0; i < probe.size(); ++i) {
      const std::size_t row = top + i / problem.columns % problem.rows;
      power += std::norm(probe[i]) *
               std::norm(values[row * problem.object_columns + left + i % problem.columns]);
    }
  }
  if (power == 0) fail<DataError>("the object is zero wherever the probe falls");
  return power / windows;
}

// The middles of the given object and of the problem's coincide.
Array given_object(const Problem& problem) {
  const Shape& shape = problem.object.shape();
  const auto offset = [](std::size_t own, std::size_t given) {
    return std::trunc((static_cast<double>(own) - static_cast<double>(given)) / 2);
  };
  return moved_slices(
      problem, problem.object,
      {offset(problem.object_rows, shape[1]), offset(problem.object_columns, shape[2])});
}

Start fresh_start(const Problem& problem, const Counts& counts, const Summary& summary,
                  const Devices& devices) {
  const Options& options = problem.options;
  Start start{{.positions = problem.positions}};
  std::vector<Complex> probe = to_vector<Complex>(problem.probe);
  const bool is_given = !probe.empty();
  if (!is_given && options.is_electron()) {
    start.defocus = options.defocus.value_or(0);
    probe = electron_probe(problem, summary, *start.defocus);
  } else if (!is_given) {
    RowColumn defocus{};
    if (!options.is_near_field()) {
      defocus = options.defocus ? along_both_axes(problem, *options.defocus)
                                : find_defocus(problem, counts, summary, devices);
      start.defocus = defocus[1];
    }
    problem.log.info(
        "no probe was given: starting from the mean frame, with {}",
        defocus == RowColumn{} ? "a flat phase" : fmt::format("a defocus of {:.3g}", defocus[1]));
    probe = estimate_probe(problem, summary.mean_frame, defocus);
  } else if (is_defocused_the_wrong_way(problem, counts, summary, devices)) {
    problem.log.warn(
        "the probe seems defocused the wrong way{}. If absorbing material comes out with positive "
        "phase, the probe was right and both axes of the positions are reversed: try --orientation "
        "flip-both",
        options.fix_probe ? "" : ", so the run starts from the other side of its focus");
    if (!options.fix_probe) probe = mirrored_probe(problem, probe);
  }
  start.state.object = flat_object(problem, 1);
  if (problem.object.size() > 0) start.state.set_object_from_slices(given_object(problem));
  Array slices = resliced(start.state.object_as_slices(), options.slices);
  if (is_given || problem.object.size() > 0) {
    const double scale =
        std::sqrt(std::accumulate(summary.mean_frame.begin(), summary.mean_frame.end(), 0.0) /
                  transmitted_power(problem, probe, start.state.object));
    if (options.fix_probe) {
      for (std::complex<float>& value : slices.values<std::complex<float>>())
        value *= static_cast<float>(std::pow(scale, 1 / static_cast<double>(options.slices)));
    } else {
      problem.log.info("scaled the probe by {:.4g} to match the mean frame", scale);
      start.state.probe_scale = scale;
      for (Complex& value : probe) value *= scale;
    }
  }
  start.state.set_object_from_slices(slices);
  start.state.geometry = problem.slice_geometry();
  start.state.probe = as_probe(probe, problem);
  return start;
}

}  // namespace

Start make_start(const Problem& problem, const Counts& counts, const Summary& summary,
                 const SolverEntry& solver, const Devices& devices) {
  Start start = problem.resumed ? Start{adapted(*problem.resumed, problem, solver)}
                                : fresh_start(problem, counts, summary, devices);
  State& state = start.state;
  if (problem.resumed)
    problem.log.info("going on after iteration {}, with the state's probe and orientation",
                     state.residuals.size());
  state.origin = problem.origin;
  state.orientation = problem.options.orientation;
  if (problem.options.is_electron())
    state.scan_calibration = {problem.options.object_pixel.value_or(0),
                              problem.options.scan_rotation.value_or(0)};
  state.background.resize(problem.options.background ? problem.frame_pixels() : 0);
  return start;
}

}  // namespace beamcl::ptycho
