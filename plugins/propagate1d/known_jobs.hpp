#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::propagate1d {

KnownJobs known_jobs();

}  // namespace beamcl::propagate1d
