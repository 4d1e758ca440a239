// The settings and set-up arrays of a reconstruction, checked and put in the solver's terms.
#pragma once

#include "base/text.hpp"
#include "ops/fft/host_fft.hpp"
#include "ptycho/model/state.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {

// In a pixel. Frames with the same step share a shifted probe.
constexpr std::int32_t subpixel_steps = 16;
constexpr std::size_t step_count = subpixel_steps + 1;

// Row and column of a window's first pixel, and the steps, up to half a pixel, that move its probe.
struct Placement {
  std::array<std::int32_t, 2> corner;
  std::array<std::int32_t, 2> step;
};

// Of element k of a transform, in cycles a pixel.
double frequency(std::size_t k, std::size_t count);
// What moves a wave by some steps.
Complex shift_factor(double frequency, std::int32_t step);

// A pair with its axes swapped and negated; and one turned from the rows' axis to the columns'.
RowColumn oriented(RowColumn pair, Orientation orientation);
RowColumn rotated(const RowColumn& pair, double degrees);

// The way from one slice to the next, for rows and for columns.
struct SliceStep {
  // exp(-i pi propagation f^2 + 2 pi i drift f)
  Complex transfer(std::size_t axis, double f) const;
  bool operator==(const SliceStep&) const = default;

  // Wavelength x spacing / pixel^2.
  RowColumn propagation{};
  // How far the wave moves against the specimen, in pixels.
  RowColumn drift{};
};

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs, const Log& logger,
          Communicator processes = {});
  // What kernels need, for so many of the frames in a part of the object.
  Problem(const Problem& whole, std::size_t count, const Shape& object_shape);

  // Takes other positions for the same frames. That may change the object's shape.
  void place_scan(const Array& given);

  std::size_t frame_pixels() const { return rows * columns; }
  std::size_t object_pixels() const { return object_rows * object_columns; }
  // How far beyond its given place a window may be read.
  double window_margin() const;
  // Whether sub-pixel positions are asked for, or L-BFGS may find that they are needed.
  bool may_use_fractions() const;
  Placement place(const RowColumn& position) const;
  // The detector's pixel for an element of the transform that leads there.
  std::size_t pixel_of(std::size_t row, std::size_t column) const;
  // One axis's factor of the near field's transfer function, which also moves the wave back.
  Complex transfer(std::size_t axis, std::size_t k, std::int32_t step) const;

  // As the options give it.
  SliceGeometry slice_geometry() const;
  SliceStep slice_step(const SliceGeometry& geometry) const;
  // In pixels for each mrad.
  RowColumn drift_by_tilt(const SliceGeometry& geometry) const;

  Options options;
  Log log;
  Communicator processes;
  std::size_t frames = 0;
  // The frames whose counts this process has, in rising order: all, or the input "held".
  std::vector<std::size_t> held;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t object_rows = 0;
  std::size_t object_columns = 0;
  Array configured_positions;
  // As given, from the object's first pixel.
  std::vector<RowColumn> positions;
  // The position of the object's first pixel.
  RowColumn origin{};
  // In a fly scan, how far each window moves during its exposure.
  std::vector<RowColumn> paths;
  // Of the beam's axis, in cycles a pixel. It is known for electrons only.
  RowColumn beam_frequency{};

  // Each of these is empty if it was not given.
  std::vector<std::uint8_t> mask;  // one frame or all; nonzero is bad
  std::vector<float> dark;
  std::vector<float> efficiency;
  std::vector<float> exposure;  // each frame's monitor over the mean
  Array probe;                  // (modes or fewer, rows, columns)
  std::vector<std::uint8_t> support;
  Numbers vacuum;
  Array object;  // to start from, complex64, (slices, rows, columns)
  std::optional<State> resumed;

  // False for the rounds of a live scan, whose fit is not meant to be finished.
  bool wants_verdict = true;
  // False if only the state and the coverage are needed.
  bool wants_images = true;
  // The counts are whole numbers below 65535, so a device can keep them in 16 bits.
  bool small_counts = false;
};

}  // namespace beamcl::ptycho
