// Separates a smooth function of a source and a target, by Chebyshev interpolation in the source:
//   f(source, target) = sum over terms of weight(term, source) f(node(term), target)
#pragma once

#include <limits>
#include <optional>

#include "base/interval.hpp"
#include "beamcl/settings.hpp"
#include "device/device.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl {

class ChebyshevExpansion {
 public:
  // A probe numbers one of the targets at which the error is largest.
  using Function = std::function<Complex(const Numbers& source, std::size_t probe)>;

  // The fewest terms that keep within `tolerance` along every edge of the box, if there are any.
  static std::optional<ChebyshevExpansion> fit(const std::vector<Interval>& box, std::size_t probes,
                                               const Function& function, double tolerance);

  std::size_t terms() const;
  Numbers node(std::size_t term) const;
  double error() const { return error_; }

  // The arguments of term_weight() in kernels/ops/optics/expansion.cl.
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
