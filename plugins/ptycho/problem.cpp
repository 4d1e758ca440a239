#include "problem.hpp"

#include <cmath>
#include <numeric>

#include "counts.hpp"
#include "elements.hpp"

namespace beamcl::ptycho {
namespace {

// Kernels index three planes of sums with an int.
constexpr double most_object_pixels = 6e8;
constexpr double small_object_pixels = 4e6;
constexpr std::size_t most_frame_pixels = std::size_t{1} << 26;

void read_frame_shape(const Array& frames, Problem& problem) {
  if (frames.shape().size() != 3 || frames.size() == 0 || is_complex(frames.dtype())) {
    fail<DataError>("frames: expected real counts of shape (frames, rows, columns), found {} {}",
                    dtype_name(frames.dtype()), shape_text(frames.shape()));
  }
  problem.frames = frames.shape()[0];
  problem.rows = frames.shape()[1];
  problem.columns = frames.shape()[2];
  if (problem.frame_pixels() > most_frame_pixels) {
    fail<DataError>("frames: {} x {} is larger than 8192 x 8192", problem.rows, problem.columns);
  }
}

// Offsets of the stage go in double precision, before anything is rounded.
void place_windows(const Array& array, Problem& problem) {
  if (array.shape().size() != 2 || array.shape()[1] != 2) {
    fail<DataError>("positions: expected shape (frames, 2), found {}", shape_text(array.shape()));
  }
  if (array.shape()[0] != problem.frames) {
    fail<DataError>("there are {} frames but {} positions", problem.frames, array.shape()[0]);
  }
  const auto positions = to_vector<double>(array);
  problem.origin = {positions[0], positions[1]};
  std::array<double, 2> last{positions[0], positions[1]};
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!std::isfinite(positions[i])) {
      fail<DataError>("position {} is {}; leave that frame out", i / 2, positions[i]);
    }
    problem.origin[i % 2] = std::min(problem.origin[i % 2], positions[i]);
    last.at(i % 2) = std::max(last.at(i % 2), positions[i]);
  }
  const double rows = std::round(last[0] - problem.origin[0]) + static_cast<double>(problem.rows);
  const double columns =
      std::round(last[1] - problem.origin[1]) + static_cast<double>(problem.columns);
  // An object that the windows hardly touch would take all memory before it showed the mistake.
  const double reachable = 100 * static_cast<double>(problem.frames * problem.frame_pixels());
  if (rows * (columns + 32) > std::clamp(reachable, small_object_pixels, most_object_pixels)) {
    fail<DataError>("the positions span {:.6g} x {:.6g} object pixels, too many; check their units",
                    rows, columns);
  }
  problem.object_rows = static_cast<std::size_t>(rows);
  problem.object_columns = static_cast<std::size_t>(columns);
  const auto offset = [&](std::size_t i) {
    return static_cast<std::int32_t>(std::lround(positions[i] - problem.origin[i % 2]));
  };
  for (std::size_t i = 0; i < positions.size(); i += 2) {
    problem.corners.push_back({offset(i), offset(i + 1)});
  }
  if (problem.frames > 1 && problem.object_pixels() == problem.frame_pixels()) {
    problem.log.warn("all positions fall on one object pixel; check their units");
  }
}

const Array& frame_shaped(const Array& array, const char* name, const Problem& problem) {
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

// A stack of darks is averaged. A pixel that is a gap in all of them becomes NaN, which masks it.
std::vector<float> read_dark(const Array& array, const Problem& problem) {
  const std::size_t pixels = problem.frame_pixels();
  frame_shaped(array.shape().size() == 3 && array.size() > 0 ? slice(array, 0) : array, "dark",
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
      fail<DataError>("dark: expected real numbers, found {}", dtype_name(array.dtype()));
    }
  });
  std::transform(sums.begin(), sums.end(), counted.begin(), sums.begin(), std::divides());
  return {sums.begin(), sums.end()};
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
  const Array modes = array.reshaped({count, 1, problem.rows, problem.columns});
  std::size_t strongest = 0;
  for (std::size_t mode = 1; mode < count; ++mode) {
    if (total_power(slice(modes, mode)) > total_power(slice(modes, strongest))) strongest = mode;
  }
  if (count > 1 && problem.options.fix_probe) {
    fail<DataError>("a fixed probe must have one mode, and this has {}", count);
  }
  if (count > 1) problem.log.warn("the probe has {} modes; starting from the strongest", count);
  const bool single = array.dtype() == DType::complex64 || array.dtype() == DType::float32;
  return slice(modes, strongest).converted(single ? DType::complex64 : DType::complex128);
}

}  // namespace

const FieldList<Options>& option_fields() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::iterations,
               {.name = "iterations", .help = "The most iterations", .lowest = 0, .highest = 1e9})
          .add(&Options::tolerance,
               {.name = "tolerance",
                .help = "Stop at this residual; 0 runs every iteration. Without it, stop once 20 "
                        "iterations change the residual by less than 0.1%",
                .lowest = 0})
          .add(&Options::beta, {.name = "beta",
                                .help = "The ADMM penalty: higher is steadier, lower is quicker",
                                .lowest = 1e-6,
                                .highest = 1e6})
          .add(&Options::fix_probe, {.name = "fix_probe", .help = "Keep the given probe as it is"})
          .add(&Options::sync_every,
               {.name = "sync_every",
                .help = "With several devices, exchange their sums every this many iterations",
                .lowest = 1,
                .highest = 1000})
          .add(&Options::fft, {.name = "fft",
                               .help = "The FFT: auto takes beamcl's own kernels where they fit",
                               .choices = {"auto", "vkfft", "clfft"}});
  return fields;
}

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& logger)
    : options(option_fields().parse(settings)), log(logger) {
  if (options.fix_probe && !inputs.contains("probe")) {
    fail<UsageError>("there is no probe to keep fixed; give one");
  }
  read_frame_shape(inputs.at("frames"), *this);
  place_windows(inputs.at("positions"), *this);
  for (const auto& [name, array] : inputs) {
    if (name == "mask") mask = read_mask(array, *this);
    if (name == "dark") dark = read_dark(array, *this);
    if (name == "monitor") exposure = read_exposure(array, *this);
    if (name == "probe") probe = read_probe(array, *this);
    if (name == "efficiency") {
      efficiency = to_vector<float>(frame_shaped(array, "efficiency", *this));
    }
  }
  small_counts = element_bytes(inputs.at("frames").dtype()) <= 2 && dark.empty() &&
                 efficiency.empty() && exposure.empty();
}

}  // namespace beamcl::ptycho
