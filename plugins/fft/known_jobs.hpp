#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::fft {

KnownJobs known_jobs();

}  // namespace beamcl::fft
