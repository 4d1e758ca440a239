// What users get of a refinement: its figures, its arrays, and any doubts.
#pragma once

#include "beamcl/plugin.hpp"
#include "calibrate/fit/refinement.hpp"
#include "calibrate/options.hpp"

namespace beamcl::calibrate {

// The columns of the output "poses".
const std::vector<std::string>& pose_names();

// `angles` are the calibrant's, at the given wavelength.
Result result_of(const Refinement& refinement, const std::vector<View>& views,
                 const Numbers& angles, const Options& options);
// Warns of a doubtful geometry, and throws DataError at a useless one.
void judge(const Refinement& refinement, const std::vector<View>& views, const Numbers& angles,
           const Options& options, Freedom freedom, const Log& log);

}  // namespace beamcl::calibrate
