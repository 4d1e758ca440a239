#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::calibrate {

KnownJobs known_jobs();
// Smooth rings of LaB6 on a tilted detector, with a guess of its pose.
KnownJob rings_job(const Shape& shape);

}  // namespace beamcl::calibrate
