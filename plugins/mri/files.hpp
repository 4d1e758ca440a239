#pragma once

#include "definition.hpp"

namespace beamcl::mri {

FileFront file_front();

}  // namespace beamcl::mri
