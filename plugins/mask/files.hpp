#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl::mask {

FileInterface file_interface();

}  // namespace beamcl::mask
