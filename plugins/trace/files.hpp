#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::trace {

FileInterface file_interface();

}  // namespace beamcl::trace
