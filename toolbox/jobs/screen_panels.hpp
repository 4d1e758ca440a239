#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl {

// Of a beamline's "intensity" over "x" and perhaps "z": the screen and its profiles.
Panels screen_panels(const Job& job, const Result& result);

}  // namespace beamcl
