#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::mri {

FileInterface file_interface();

}  // namespace beamcl::mri
