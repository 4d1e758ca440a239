#pragma once

#include "tomo/reconstruction.hpp"

namespace beamcl::tomo {

// Reconstructs the even and the odd views apart, and adds their Fourier shell correlation and the
// resolution to the first process's result. It takes at most 256 voxels along each axis, about the
// middle.
void add_shell_correlation(const Workplace& workplace, const Problem& problem, const Planes& planes,
                           const RotationAxis& axis, const ProgressCallback& progress,
                           Result& result);

}  // namespace beamcl::tomo
