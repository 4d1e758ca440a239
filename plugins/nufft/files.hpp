#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::nufft {

FileInterface file_interface();

}  // namespace beamcl::nufft
