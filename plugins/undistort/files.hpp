// The parts of undistort's file front.
#pragma once

#include "definition.hpp"

namespace beamcl::undistort {

std::vector<Field> file_fields();
Job load(const std::string& input, const Settings& options, const Log& log);
RunReport stream(const Stream& request);

}  // namespace beamcl::undistort
