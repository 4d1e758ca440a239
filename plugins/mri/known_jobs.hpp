#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::mri {

KnownJobs known_jobs();

}  // namespace beamcl::mri
