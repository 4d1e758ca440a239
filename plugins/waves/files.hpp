#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::waves {

FileInterface file_interface();

}  // namespace beamcl::waves
