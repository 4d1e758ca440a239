#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::fresnel2d {

KnownJobs known_jobs();

}  // namespace beamcl::fresnel2d
