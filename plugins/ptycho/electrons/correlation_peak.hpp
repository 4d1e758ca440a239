// The displacement between images, from their cross-spectrum.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// The correlation at a fractional displacement, not scaled.
double correlation_at(const std::vector<Complex>& spectrum, const Shape& size,
                      const RowColumn& place);
// Uphill from `place`, in ever smaller steps.
RowColumn peak_near(const std::vector<Complex>& spectrum, const Shape& size, RowColumn place);
// In whole pixels. A crystal repeats its peak, so nearer ones count more.
RowColumn highest_place(std::vector<Complex> spectrum, const Shape& size);

}  // namespace beamcl::ptycho
