// The line integrals that alignment works on.
#pragma once

#include "tomo/align/matcher.hpp"
#include "tomo/reconstruction.hpp"

namespace beamcl::tomo {

struct AlignmentLevels {
  // From coarse to fine. Empty if the reading was stopped.
  std::vector<BinnedViews> binnings;
  // Whether there is air on both sides of the sample. It has then been brought to 0.
  bool is_isolated = false;
  bool is_positive = true;
};

// The finest binning is the one that the first device can hold. All rows count, whichever are
// chosen.
AlignmentLevels read_levels(const Workplace& workplace, const Problem& problem,
                            const Planes& planes, const GoOn& go_on);

// Of each view's denser part, in unbinned pixels. NaN for an empty view.
std::vector<Shift> centres_of_mass(const BinnedViews& views);

}  // namespace beamcl::tomo
