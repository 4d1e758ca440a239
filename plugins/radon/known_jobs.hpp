#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::radon {

KnownJobs known_jobs();

}  // namespace beamcl::radon
