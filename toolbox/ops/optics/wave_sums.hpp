// What sums of waves share, in one dimension and in two: their precision, and their totals.
#pragma once

#include "base/partition.hpp"
#include "base/text.hpp"
#include "device/program.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {

enum class SumMethod { cheaper, direct, fast };

inline constexpr double default_wave_tolerance = 5e-6;
double peak_of(std::span<const Complex> field);

// The sizes of a sum's terms.
struct TermSizes {
  double sum = 0;
  double root_sum_of_squares = 0;

  void include(const TermSizes& more) {
    sum += more.sum;
    root_sum_of_squares = std::hypot(root_sum_of_squares, more.root_sum_of_squares);
  }
};

// The eight bytes of two floats whose sum is the value.
double as_two_floats(double value);

// How kernels/ops/optics/phase.cl works on one device.
struct WavePrecision {
  // The phases are up to `depth_turns` excess(`largest_u`). Throws DeviceError if the tolerance
  // needs fp64 that the device lacks.
  WavePrecision(const Device& device, double tolerance, double depth_turns, double largest_u);

  // "double", "mixed" or "paired floats"
  std::string name() const;
  // Warns if rounding may have passed the tolerance, in a field with this peak.
  void warn_of_rounding(const Log& log, const TermSizes& sizes, double peak) const;
  // For a NUFFT in which light from outside the window must not show inside.
  std::pair<DType, double> transform_accuracy(const TermSizes& sizes) const;

  // With complex.cl and phase.cl before the sources.
  Program build(Device& device, Defines defines, std::vector<bcl_source> sources) const;
  // The eight bytes of a Stored.
  double stored(double value) const { return paired ? as_two_floats(value) : value; }
  Buffer upload(Device& device, Numbers values) const;
  // A rough rate of direct terms on this device, for sharing work and choosing a method.
  double pairs_per_second(const Device& device) const;

  double tolerance;
  // Phases are pairs of floats.
  bool paired;
  // Amplitudes and sums are doubles too.
  bool in_double;
  std::size_t series_terms = 0;
  // In radians, for one term.
  double phase_rounding;
};

// Roughly, for one NUFFT between so many points and modes.
double transform_seconds(const Device& device, std::size_t points, std::size_t modes);
// The devices' parts of `count` things. Some may be empty.
std::vector<Range> share_by_speed(const Devices& devices, std::size_t count);

// Complex sums on a device, (rows, columns, components), held as Stored numbers.
class WaveTotals {
 public:
  WaveTotals(Device& device, const WavePrecision& precision, Shape shape);

  const Buffer& buffer() const { return buffer_; }
  const Shape& shape() const { return shape_; }
  void clear() { device_->zero(buffer_); }
  // Gives their peak.
  double read(std::span<Complex> target, double scale);

 private:
  Device* device_;
  bool paired_;
  Shape shape_;
  Buffer buffer_;
};

// Room for the parts of a direct sum that one launch makes; see kernels/ops/optics/partial_sums.cl.
class PartialSums {
 public:
  // `padded` is the totals' shape in whole tiles. Each source needs `source_bytes` elsewhere.
  PartialSums(Device& device, const WavePrecision& precision, const Program& program, Shape padded,
              std::size_t sources, std::size_t source_bytes);

  // Sources in one part, and in one launch.
  std::size_t part_size() const { return part_size_; }
  std::size_t launch_size() const { return part_size_ * parts_; }
  const Buffer& buffer() const { return buffer_; }
  void add_to(const WaveTotals& totals, std::size_t parts);

 private:
  Shape padded_;
  std::size_t part_size_;
  std::size_t parts_;
  std::size_t group_size_;
  Buffer buffer_;
  Kernel gather_;
};

}  // namespace beamcl
