// The axis from whole views that face each other: each is the other's mirror image about it. Only
// fine detail counts, so a beam that drifts does not mislead it.
#pragma once

#include "tomo/axis/centre.hpp"

namespace beamcl::tomo {

struct MirrorMatch {
  double centre;
  // In radians, and 0 unless an upright axis fits clearly worse.
  double tilt;
  // Of the centre, as a standard deviation.
  double doubt;
};

// Those that it reads.
std::vector<std::size_t> mirrored_views(const Problem& problem,
                                        const std::vector<Direction>& directions);

// With `tilt`, it seeks only the centre. Empty if nothing matches.
std::optional<MirrorMatch> match_mirror_images(const Problem& problem, const CalibratedViews& views,
                                               const std::vector<Direction>& directions,
                                               std::optional<double> tilt);

}  // namespace beamcl::tomo
