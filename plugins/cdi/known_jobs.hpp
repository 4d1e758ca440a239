#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::cdi {

KnownJobs known_jobs();

}  // namespace beamcl::cdi
