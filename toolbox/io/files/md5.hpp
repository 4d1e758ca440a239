#pragma once

#include <string>

namespace beamcl {

// The digest of RFC 1321, in base 64 as a Content-MD5 header has it.
std::string content_md5(std::string_view bytes);

}  // namespace beamcl
