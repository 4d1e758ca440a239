// Each projection's shift, by projection matching from coarse to fine.
#pragma once

#include "tomo/reconstruction.hpp"

namespace beamcl::tomo {

// From a rough axis. The shifts have no part that would only move the volume. The centre and the
// tilt are found too, unless the options give them. Adds its figures. Empty if it is cancelled.
std::optional<RotationAxis> align(const Workplace& workplace, const Problem& problem,
                                  const Planes& planes, RotationAxis axis,
                                  const ProgressCallback& progress, Settings& figures);

}  // namespace beamcl::tomo
