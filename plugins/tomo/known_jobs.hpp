#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::tomo {

KnownJobs known_jobs();

}  // namespace beamcl::tomo
