// The settings and set-up arrays of a reconstruction, checked and put in the solver's terms.
#pragma once

#include <optional>

#include "fields.hpp"
#include "host_fft.hpp"
#include "text.hpp"

namespace beamcl::ptycho {

// Of each denominator's maximum.
constexpr double damping = 1e-3;
// The flat starting object says nothing about the probe.
constexpr std::size_t iterations_with_held_probe = 2;

enum class FftChoice { automatic, vkfft, clfft };

struct Options {
  std::size_t iterations = 100;
  std::optional<double> tolerance;
  double beta = 0.3;
  bool fix_probe = false;
  std::size_t sync_every = 1;
  FftChoice fft = FftChoice::automatic;

  bool updates_probe(std::size_t iteration) const {
    return !fix_probe && iteration >= iterations_with_held_probe;
  }
};

const FieldList<Options>& option_fields();

// A window's first pixel in the object. Kernels read it as an int2.
struct Corner {
  std::int32_t row;
  std::int32_t column;
};

struct Problem {
  Problem(const Settings& settings, const Arrays& inputs, const Log& logger);

  std::size_t frame_pixels() const { return rows * columns; }
  std::size_t object_pixels() const { return object_rows * object_columns; }
  // The object pixel under a pixel of a frame's window.
  std::size_t object_index(std::size_t frame, std::size_t pixel) const {
    return (corners[frame].row + pixel / columns) * object_columns + corners[frame].column +
           pixel % columns;
  }

  Options options;
  Log log;
  std::size_t frames = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t object_rows = 0;
  std::size_t object_columns = 0;
  std::vector<Corner> corners;
  // The position of the object's first pixel.
  std::vector<double> origin;

  // Each of these is empty if it was not given.
  std::vector<std::uint8_t> mask;  // one frame or all; nonzero is bad
  std::vector<float> dark;
  std::vector<float> efficiency;
  std::vector<float> exposure;  // each frame's monitor over the mean
  Array probe;                  // (1, rows, columns)

  // The counts are whole numbers below 65535, so a device can keep them in 16 bits.
  bool small_counts = false;
};

}  // namespace beamcl::ptycho
