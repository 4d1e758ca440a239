#pragma once

#include "definition.hpp"

namespace beamcl::fresnel1d {

FileFront file_front();

}  // namespace beamcl::fresnel1d
