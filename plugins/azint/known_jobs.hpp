#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::azint {

KnownJobs known_jobs();

}  // namespace beamcl::azint
