#pragma once

#include "definition.hpp"

namespace beamcl::nufft {

FileFront file_front();

}  // namespace beamcl::nufft
