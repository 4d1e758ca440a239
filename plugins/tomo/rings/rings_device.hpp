#pragma once

#include "device/program.hpp"
#include "tomo/rings/stripes.hpp"

namespace beamcl::tomo {

class RingFilter {
 public:
  virtual ~RingFilter() = default;
  // Filters one of the buffer's sinograms in place. It may wait for the device.
  virtual void operator()(const Buffer& sinograms, std::size_t slice) = 0;
};

// Sorting, Vo's three steps, or Titarenko's offsets.
std::unique_ptr<RingFilter> make_stripe_filter(Device& device, const Options& options,
                                               std::size_t views, std::size_t columns);
std::unique_ptr<RingFilter> make_wavelet_filter(Device& device, const Options& options,
                                                std::size_t views, std::size_t columns);

}  // namespace beamcl::tomo
