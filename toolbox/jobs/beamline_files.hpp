// What the plugins share whose input is a beamline's file.
#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl {

// Of a beamline's "intensity" over "x" and perhaps "z": the screen and its profiles.
Panels screen_panels(const Job& job, const Result& result);
// Adds all that is the same for each of these plugins.
FileInterface of_beamline(FileInterface own);

}  // namespace beamcl
