#pragma once

#include "definition.hpp"

namespace beamcl::fresnel2d {

FileFront file_front();

}  // namespace beamcl::fresnel2d
