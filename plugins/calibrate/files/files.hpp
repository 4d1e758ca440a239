// calibrate's files.
#pragma once

#include "calibrate/options.hpp"
#include "jobs/file_interface.hpp"

namespace beamcl::calibrate {

FileInterface file_interface();
// A whole PNG: the fitted rings over the first image, and the measured points' offsets.
std::string draw(const Job& job, const Result& result);

}  // namespace beamcl::calibrate
