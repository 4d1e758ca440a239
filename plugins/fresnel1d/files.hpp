#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::fresnel1d {

FileInterface file_interface();

}  // namespace beamcl::fresnel1d
