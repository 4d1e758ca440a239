#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl::undistort {

FileInterface file_interface();

}  // namespace beamcl::undistort
