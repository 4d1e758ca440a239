// Tracing rays by their numbers, on a device or as gold code.
#pragma once

#include "device/device.hpp"
#include "trace/rays.hpp"

namespace beamcl::trace {

// Where rays are counted: along x, along z, and over the detuning.
struct Windows {
  std::array<double, 3> centre;
  std::array<double, 3> width;
  std::size_t points;
  // What a ray of power 1 adds to a bin. Whole numbers add up alike in any order.
  double counts_for_power;
};

struct Tally {
  // Of power times 1, x, z, x^2, z^2, detuning and detuning^2, in the windows' widths from their
  // centres; and the number of rays that arrive.
  static constexpr std::size_t moment_count = 8;

  std::array<double, moment_count> moments{};
  // The image, row by row, and then the spectrum.
  Numbers bins;
};

class Tracer {
 public:
  // A call's first ray is a multiple of this.
  static constexpr std::size_t block = 256;

  virtual ~Tracer() = default;
  // These rays after so many elements, and at the screen if that is one more than there are.
  virtual std::vector<Ray> rays(Range numbers, std::size_t elements) = 0;
  virtual void start(const Windows& windows) = 0;
  virtual void count(Range numbers) = 0;
  virtual Tally finish() = 0;
  // The rays that suit one call.
  virtual std::size_t batch() const = 0;
};

// The setup must outlive them.
std::unique_ptr<Tracer> make_gold_tracer(const Setup& setup);
std::unique_ptr<Tracer> make_device_tracer(Device& device, const Setup& setup);

}  // namespace beamcl::trace
