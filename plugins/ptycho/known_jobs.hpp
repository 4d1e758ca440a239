#pragma once

#include "plugin/known_jobs.hpp"

namespace beamcl::ptycho {

KnownJobs known_jobs();

}  // namespace beamcl::ptycho
