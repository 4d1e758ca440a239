// Separates a smooth function of a source and a target, by Chebyshev interpolation in the source:
//   f(source, target) = sum over terms of weight(term, source) f(node(term), target)
#pragma once

#include <limits>
#include <optional>

#include "beamcl/settings.hpp"
#include "device.hpp"
#include "host_fft.hpp"

namespace beamcl {

// Empty until it includes a value.
struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) { include({value, value}); }
  void include(const Interval& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  double width() const { return high - low; }
  // From -1 to 1.
  double at(double place) const { return (low + high) / 2 + place * width() / 2; }
  double farthest_from(const Interval& other) const {
    return std::max(high - other.low, other.high - low);
  }
};

class Expansion {
 public:
  // A probe numbers one of the targets at which the error is largest.
  using Function = std::function<Complex(const Numbers& source, std::size_t probe)>;

  // The fewest terms that keep within `tolerance` along every edge of the box, if there are any.
  static std::optional<Expansion> fit(const std::vector<Interval>& box, std::size_t probes,
                                      const Function& function, double tolerance);

  std::size_t terms() const;
  Numbers node(std::size_t term) const;
  double error() const { return error_; }

  // The arguments of term_weight() in kernels/expansion.cl.
  struct Weights {
    Buffer orders;
    Buffer places;
  };
  Weights upload(Device& device, std::size_t sources, bool in_double,
                 const std::function<double(std::size_t source, std::size_t axis)>& value) const;

 private:
  std::vector<Interval> box_;
  std::vector<std::size_t> orders_;
  double error_ = 0;
};

}  // namespace beamcl
