#include "beamcl/plugin.hpp"

namespace beamcl {

std::string version() {
  return BEAMCL_VERSION;
}

}  // namespace beamcl
