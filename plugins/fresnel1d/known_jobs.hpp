#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::fresnel1d {

KnownJobs known_jobs();

}  // namespace beamcl::fresnel1d
