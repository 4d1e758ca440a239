#pragma once

#include "cdi/problem.hpp"

namespace beamcl::cdi {

// Aligns the better starts to the best one, and gives their mean with its
// phase-retrieval transfer function. Only the first starts may have errors.
Result average(const Problem& problem, const std::vector<float>& amplitudes, const Array& objects,
               const Array& supports, const Numbers& errors);

}  // namespace beamcl::cdi
