#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::fresnel2d {

FileInterface file_interface();

}  // namespace beamcl::fresnel2d
