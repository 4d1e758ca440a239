#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::nufft {

KnownJobs known_jobs();

}  // namespace beamcl::nufft
