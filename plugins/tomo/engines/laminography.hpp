// Filtered back-projection about an axis that leans along the beam.
#pragma once

#include "tomo/engines/engine.hpp"

namespace beamcl::tomo {

class Laminography {
 public:
  virtual ~Laminography() = default;
  // The most slices in one call.
  virtual std::size_t slab() const = 0;
  // From line integrals, (views, rows, columns), to the slices at the heights of these rows. Empty
  // if it is stopped.
  virtual std::optional<Array> operator()(const FrameSource& views, double centre, Range slices,
                                          const std::function<bool()>& go_on) = 0;
};

// With no device, the gold code. The problem must outlive it.
std::unique_ptr<Laminography> make_laminography(Device* device, const Problem& problem,
                                                std::size_t most_slices);

}  // namespace beamcl::tomo
