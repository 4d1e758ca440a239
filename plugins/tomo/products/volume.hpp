// The slices that the options ask for, which may take more than one Reconstruction.
#pragma once

#include "tomo/reconstruction.hpp"

namespace beamcl::tomo {

// Whether one Reconstruction of the problem gives its result.
inline bool is_row_by_row(const Problem& problem) {
  return !problem.makes_slices() ||
         (!problem.is_laminography() && problem.options.try_centers.empty());
}

// As Reconstruction::run, for any problem. Laminography and a sweep of centres first gather their
// sinograms on the first process, which then works alone.
Result make_volume(const Workplace& workplace, const Problem& problem, const Planes& planes,
                   const RotationAxis& axis, const RowSink& sink, const ProgressCallback& progress);

}  // namespace beamcl::tomo
