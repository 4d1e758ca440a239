#include "ptycho/problem.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "physics/constants.hpp"
#include "physics/propagators.hpp"
#include "ptycho/data/counts.hpp"
#include "ptycho/electrons/bright_disc.hpp"
#include "ptycho/model/multislice/fly_paths.hpp"

namespace beamcl::ptycho {
namespace {

// Kernels index three planes of sums with an int.
constexpr double most_object_pixels = 6e8;
constexpr double small_object_pixels = 4e6;
constexpr std::size_t most_frame_pixels = std::size_t{1} << 26;

void read_frame_shape(const Arrays& inputs, Problem& problem) {
  const Array& frames = inputs.at("frames");
  const bool is_share = inputs.contains("held");
  if (frames.shape().size() != 3 || (frames.size() == 0 && !is_share) ||
      is_complex(frames.dtype())) {
    fail<DataError>("frames: expected real counts of shape (frames, rows, columns), found {} {}",
                    dtype_name(frames.dtype()), shape_text(frames.shape()));
  }
  problem.frames = (is_share ? inputs.at("positions") : frames).shape()[0];
  problem.held =
      is_share ? to_vector<std::size_t>(inputs.at("held")) : indices_in({0, problem.frames});
  problem.rows = frames.shape()[1];
  problem.columns = frames.shape()[2];
  if (problem.frame_pixels() > most_frame_pixels) {
    fail<DataError>("frames: {} x {} is larger than 8192 x 8192", problem.rows, problem.columns);
  }
}

std::vector<RowColumn> oriented_positions(const Array& array, const Problem& problem) {
  if (array.shape().size() != 2 || array.shape()[1] != 2) {
    fail<DataError>("positions: expected shape (frames, 2), found {}", shape_text(array.shape()));
  }
  if (array.shape()[0] != problem.frames) {
    fail<DataError>("there are {} frames but {} positions", problem.frames, array.shape()[0]);
  }
  const auto values = to_vector<double>(array);
  if (const auto bad = first_not_finite(array))
    fail<DataError>("position {} is {}; leave that frame out", *bad / 2, values[*bad]);
  const Options& options = problem.options;
  // In the object pixel's width.
  RowColumn unit{options.pixel_aspect, 1};
  if (!options.scan_step.empty() && options.object_pixel)
    unit = {options.scan_step.front() / *options.object_pixel,
            options.scan_step.back() / *options.object_pixel};
  const bool stays = options.orientation == Orientation::as_given && options.scan_step.empty() &&
                     !options.scan_rotation;
  std::vector<RowColumn> positions = as_pairs(array);
  for (std::size_t i = 0; i < positions.size() && !stays; ++i) {
    RowColumn& own = positions[i];
    own = oriented({own[0] * unit[0], own[1] * unit[1]}, options.orientation);
    if (options.scan_rotation) own = rotated(own, *options.scan_rotation);
    own[0] /= options.pixel_aspect;
  }
  return positions;
}

// Offsets of the stage go in double precision, before anything is rounded. The pixels of a resumed
// object stay where they were.
void place_windows(std::vector<RowColumn> positions, Problem& problem) {
  const double margin = problem.window_margin();
  RowColumn size{static_cast<double>(problem.rows), static_cast<double>(problem.columns)};
  RowColumn span{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto [first, last] =
        std::ranges::minmax(positions, {}, [&](const RowColumn& each) { return each[axis]; });
    double& origin = problem.origin[axis];
    origin = first[axis] - margin;
    if (problem.resumed)
      origin =
          problem.resumed->origin[axis] - std::ceil(problem.resumed->origin[axis] - origin - 1e-6);
    span[axis] = std::round(last[axis] - first[axis]);
    size[axis] += std::round(last[axis] - origin) + margin;
    for (RowColumn& position : positions) position[axis] -= origin;
  }
  // An object that the windows hardly touch would take all memory before it showed the mistake.
  const double reachable = 100 * static_cast<double>(problem.frames * problem.frame_pixels());
  if (size[0] * (size[1] + 32) > std::clamp(reachable, small_object_pixels, most_object_pixels)) {
    fail<DataError>("the positions span {:.6g} x {:.6g} object pixels, too many; check their units",
                    size[0], size[1]);
  }
  if (size[0] * size[1] * static_cast<double>(problem.options.slices) > most_object_pixels) {
    fail<DataError>("{} slices of {:.6g} x {:.6g} pixels are more than {:g} in all; take fewer",
                    problem.options.slices, size[0], size[1], most_object_pixels);
  }
  problem.object_rows = static_cast<std::size_t>(size[0]);
  problem.object_columns = static_cast<std::size_t>(size[1]);
  problem.positions = std::move(positions);
  if (problem.frames > 1 && span == RowColumn{})
    problem.log.warn("all positions fall on one object pixel; check their units");
}

Array frame_shaped(const Array& array, const char* name, const Problem& problem) {
  if (array.shape() != Shape{problem.rows, problem.columns}) {
    fail<DataError>("{}: expected the frames' shape ({}, {}), found {}", name, problem.rows,
                    problem.columns, shape_text(array.shape()));
  }
  return array;
}

std::vector<std::uint8_t> read_mask(const Array& array, const Problem& problem) {
  if (array.shape() != Shape{problem.frames, problem.rows, problem.columns}) {
    frame_shaped(array, "mask", problem);
  }
  std::vector<std::uint8_t> mask(array.size());
  with_element_type(array.dtype(), [&]<class T>(T zero) {
    const auto values = array.values<T>();
    std::transform(values.begin(), values.end(), mask.begin(), [&](T v) { return v != zero; });
  });
  return mask;
}

std::vector<std::uint8_t> read_support(const Array& array, const Problem& problem) {
  auto support = read_mask(frame_shaped(array, "probe_support", problem), problem);
  if (std::ranges::max(support) == 0)
    throw DataError("probe_support: is zero everywhere; expected nonzero where the probe may be");
  return support;
}

// A stack of darks is averaged. A pixel that is a gap in all of them becomes NaN, which masks it.
std::vector<float> read_dark(const Array& array, const Problem& problem,
                             const char* name = "dark") {
  const std::size_t pixels = problem.frame_pixels();
  frame_shaped(array.shape().size() == 3 && array.size() > 0 ? slice(array, 0) : array, name,
               problem);
  std::vector<double> sums(pixels);
  std::vector<double> counted(pixels);
  with_element_type(array.dtype(), [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto values = array.values<T>();
      for (std::size_t i = 0; i < values.size(); ++i) {
        // A processed dark may dip below zero.
        if (!is_count(std::is_floating_point_v<T> && values[i] < T{} ? T(-values[i]) : values[i]))
          continue;
        sums[i % pixels] += static_cast<double>(values[i]);
        ++counted[i % pixels];
      }
    } else {
      fail<DataError>("{}: expected real numbers, found {}", name, dtype_name(array.dtype()));
    }
  });
  std::transform(sums.begin(), sums.end(), counted.begin(), sums.begin(), std::divides());
  return {sums.begin(), sums.end()};
}

Numbers read_vacuum(const Array& array, const Problem& problem) {
  if (!problem.options.is_electron())
    throw UsageError("vacuum is for electrons, and needs voltage");
  const Shape& shape = array.shape();
  const auto mean = read_dark(
      shape.size() == 4 ? array.reshaped({shape[0] * shape[1], shape[2], shape[3]}) : array,
      problem, "vacuum");
  return without_hot_pixels({mean.begin(), mean.end()}, problem.columns);
}

std::vector<float> read_exposure(const Array& array, const Problem& problem) {
  if (array.size() != problem.frames) {
    fail<DataError>("there are {} frames but {} monitor values", problem.frames, array.size());
  }
  auto monitor = to_vector<double>(array);
  for (std::size_t frame = 0; frame < monitor.size(); ++frame) {
    if (std::isfinite(monitor[frame]) && monitor[frame] > 0) continue;
    fail<DataError>("monitor value {} is {}; leave that frame out", frame, monitor[frame]);
  }
  const double mean =
      std::accumulate(monitor.begin(), monitor.end(), 0.0) / static_cast<double>(monitor.size());
  for (double& value : monitor) value /= mean;
  return {monitor.begin(), monitor.end()};
}

double total_power(const Array& array) {
  double power = 0;
  for (const Complex& value : to_vector<Complex>(array)) power += std::norm(value);
  return power;
}

Array read_probe(const Array& array, const Problem& problem) {
  const Shape& shape = array.shape();
  if (shape.size() < 2 || array.size() == 0 || shape[shape.size() - 2] != problem.rows ||
      shape.back() != problem.columns) {
    fail<DataError>("the probe is {} but the frames are ({}, {}); give a probe of their shape",
                    shape_text(shape), problem.rows, problem.columns);
  }
  const double power = total_power(array);
  if (!std::isfinite(power)) fail<DataError>("the probe holds NaN or infinity");
  if (power == 0) fail<DataError>("the probe is zero everywhere");

  const std::size_t count = array.size() / problem.frame_pixels();
  const Array modes = array.reshaped({count, problem.rows, problem.columns});
  const std::size_t wanted = problem.options.modes;
  if (count != wanted && problem.options.fix_probe) {
    fail<DataError>("a fixed probe must have {}, and this has {}; set modes",
                    wanted == 1 ? "one mode" : fmt::format("{} modes", wanted), count);
  }
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (!problem.options.fix_probe)
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t mode) { return total_power(slice(modes, mode)); });
  if (count > wanted)
    problem.log.warn("the probe has {} modes; starting from the strongest", count);
  order.resize(std::min(count, wanted));
  const bool single = array.dtype() == DType::complex64 || array.dtype() == DType::float32;
  return take(modes, order).converted(single ? DType::complex64 : DType::complex128);
}

// A result of the same scan may have had another margin for refinement, so the middles are matched.
Array read_object(const Array& array, const Problem& problem) {
  const auto margin = static_cast<std::size_t>(2 * problem.window_margin());
  const Shape least{problem.object_rows - margin, problem.object_columns - margin};
  const Shape shape = array.shape().size() == 2 ? stacked(1, array.shape()) : array.shape();
  if (shape.size() != 3 || shape[1] < least[0] || shape[2] < least[1]) {
    fail<DataError>("object: found shape {}, but the scan needs {}", shape_text(array.shape()),
                    shape_text(least));
  }
  const double power = total_power(array);
  if (!std::isfinite(power)) fail<DataError>("the object holds NaN or infinity");
  if (power == 0) fail<DataError>("the object is zero everywhere");
  return array.converted(DType::complex64).reshaped(shape);
}

void check_resumed(const State& state, const Problem& problem) {
  const Orientation asked = problem.options.orientation;
  if (asked != Orientation::as_given && asked != state.orientation) {
    fail<UsageError>("orientation: the state has {}; another needs a new start",
                     orientation_names()[static_cast<std::size_t>(state.orientation)]);
  }
  const Shape& shape = state.probe.shape();
  if (shape[1] != problem.rows || shape[2] != problem.columns ||
      state.positions.size() > problem.frames) {
    fail<DataError>("the state is of {} frames of {} x {}, but this scan has {} of {} x {}",
                    state.positions.size(), shape[1], shape[2], problem.frames, problem.rows,
                    problem.columns);
  }
  const std::size_t done = state.residuals.size();
  if (done > 0 && state.positions.size() < problem.frames && problem.options.iterations <= done) {
    problem.log.warn("{} new frames stay unfitted, since {} iterations are done; ask for more",
                     problem.frames - state.positions.size(), done);
  }
}

}  // namespace

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& logger,
                 Communicator processes)
    : options(checked_options(settings)), log(logger), processes(std::move(processes)) {
  if (inputs.contains("state")) resumed = State::from(inputs.at("state"));
  if (options.fix_probe && !inputs.contains("probe") && !resumed) {
    fail<UsageError>("there is no probe to keep fixed; give one");
  }
  if (options.slices > 1 && !(options.wavelength && options.object_pixel))
    throw UsageError("slices needs wavelength and object_pixel, in metres");
  read_frame_shape(inputs, *this);
  if (resumed) {
    check_resumed(*resumed, *this);
    options.orientation = resumed->orientation;
  }
  place_scan(inputs.at("positions"));
  configured_positions = inputs.at("positions").converted(DType::float64);
  for (const auto& [name, array] : inputs) {
    if (name == "mask") mask = read_mask(array, *this);
    if (name == "dark") dark = read_dark(array, *this);
    if (name == "vacuum") vacuum = read_vacuum(array, *this);
    if (name == "monitor") exposure = read_exposure(array, *this);
    if (name == "probe" && !resumed) probe = read_probe(array, *this);
    if (name == "object" && !resumed) object = read_object(array, *this);
    if (name == "probe_support") support = read_support(array, *this);
    if (name == "efficiency") {
      efficiency = to_vector<float>(frame_shaped(array, "efficiency", *this));
    }
  }
  if (resumed && options.fix_probe) probe = read_probe(resumed->probe, *this);
  small_counts = element_bytes(inputs.at("frames").dtype()) <= 2 && dark.empty() &&
                 efficiency.empty() && exposure.empty() && options.detector_gain == 1;
}

Problem::Problem(const Problem& whole, std::size_t count, const Shape& object_shape)
    : options(whole.options),
      log(whole.log),
      processes(whole.processes),
      frames(std::max<std::size_t>(count, 1)),
      rows(whole.rows),
      columns(whole.columns),
      object_rows(object_shape[0]),
      object_columns(object_shape[1]),
      support(whole.support),
      small_counts(whole.small_counts) {}

void Problem::place_scan(const Array& given) {
  place_windows(oriented_positions(given, *this), *this);
  if (options.fly_scan > 1) paths = exposure_paths(positions, options.fly_exposure);
}

// Corrections read one pixel beyond a window.
double Problem::window_margin() const {
  return options.refine_positions ? static_cast<double>(options.max_shift) + 1 : 0;
}

bool Problem::may_use_fractions() const {
  const auto has_fraction = [](const RowColumn& position) {
    return std::hypot(std::remainder(position[0], 1), std::remainder(position[1], 1)) > 0.02;
  };
  return options.subpixel ||
         (options.algorithm == Method::automatic && std::ranges::any_of(positions, has_fraction));
}

Placement Problem::place(const RowColumn& position) const {
  Placement placement{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double whole = std::round(position[axis]);
    placement.corner[axis] = static_cast<std::int32_t>(whole);
    if (options.subpixel)
      placement.step[axis] =
          static_cast<std::int32_t>(std::lround(subpixel_steps * (position[axis] - whole)));
  }
  return placement;
}

std::size_t Problem::pixel_of(std::size_t row, std::size_t column) const {
  return options.is_near_field() ? row * columns + column
                                 : centred_index(row, column, rows, columns);
}

Complex Problem::transfer(std::size_t axis, std::size_t k, std::int32_t step) const {
  const double f = frequency(k, axis == 0 ? rows : columns);
  return paraxial_transfer(options.propagation[axis], f) / shift_factor(f, step);
}

SliceGeometry Problem::slice_geometry() const {
  return {options.slice_spacing.value_or(0),
          options.tilt.empty() ? RowColumn{} : RowColumn{options.tilt[0], options.tilt[1]}};
}

// The tilt counts from the beam's axis, wherever that meets the detector.
SliceStep Problem::slice_step(const SliceGeometry& geometry) const {
  SliceStep step;
  for (std::size_t axis = 0; axis < 2 && options.wavelength && options.object_pixel; ++axis) {
    const double pixel = *options.object_pixel * (axis == 0 ? options.pixel_aspect : 1);
    step.propagation[axis] = *options.wavelength * geometry.spacing / (pixel * pixel);
    step.drift[axis] = geometry.spacing * std::tan(1e-3 * geometry.tilt[axis]) / pixel +
                       step.propagation[axis] * beam_frequency[axis];
  }
  return step;
}

RowColumn Problem::drift_by_tilt(const SliceGeometry& geometry) const {
  const double of_columns = 1e-3 * geometry.spacing / options.object_pixel.value_or(1);
  return {of_columns / options.pixel_aspect / std::pow(std::cos(1e-3 * geometry.tilt[0]), 2),
          of_columns / std::pow(std::cos(1e-3 * geometry.tilt[1]), 2)};
}

RowColumn oriented(RowColumn pair, Orientation orientation) {
  const auto bits = static_cast<unsigned>(orientation);
  if (bits & 4U) std::swap(pair[0], pair[1]);
  return {bits & 1U ? -pair[0] : pair[0], bits & 2U ? -pair[1] : pair[1]};
}

RowColumn rotated(const RowColumn& pair, double degrees) {
  const Complex turned = Complex(pair[0], pair[1]) * std::polar(1.0, degrees / degrees_per_radian);
  return {turned.real(), turned.imag()};
}

Complex SliceStep::transfer(std::size_t axis, double f) const {
  return paraxial_transfer(propagation[axis], f) *
         std::polar(1.0, 2 * std::numbers::pi * drift[axis] * f);
}

double frequency(std::size_t k, std::size_t count) {
  return static_cast<double>(k) / static_cast<double>(count) - (2 * k >= count ? 1 : 0);
}

Complex shift_factor(double frequency, std::int32_t step) {
  return std::polar(1.0, -2 * std::numbers::pi * frequency * step / subpixel_steps);
}

}  // namespace beamcl::ptycho
