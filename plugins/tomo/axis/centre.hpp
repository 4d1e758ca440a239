// The axis's column, from bands of rows in views that face each other.
#pragma once

#include "tomo/problem.hpp"
#include "tomo/view_weights.hpp"
#include "tomo/views/calibrated_views.hpp"

namespace beamcl::tomo {

// The plainest estimate of the centre stands unless a sturdier one is so many columns away.
constexpr double least_disagreement = 0.3;

// At each end.
constexpr std::size_t most_bad_views = 16;

struct CentreEstimate {
  // In the middle row.
  double centre;
  // In columns.
  double doubt;
};

// With no gain where there is hardly any beam, as behind slits.
CalibratedViews lit_part(CalibratedViews views);

// Without the views at either end that are unlike their neighbours, such as those that the shutter
// or the sample missed. The angles start from 0 again.
std::vector<Direction> without_bad_ends(const Problem& problem, const CalibratedViews& views,
                                        std::vector<Direction> directions);

// Where views match the mirror images of their opposites. It looks at rows all over the detector,
// whichever are chosen. Empty if nothing matches.
std::optional<CentreEstimate> centre_from_bands(const Problem& problem,
                                                const CalibratedViews& views,
                                                const std::vector<Direction>& directions);

}  // namespace beamcl::tomo
