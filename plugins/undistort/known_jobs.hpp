#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::undistort {

KnownJobs known_jobs();

}  // namespace beamcl::undistort
