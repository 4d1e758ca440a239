#pragma once

#include "definition.hpp"

namespace beamcl {

// FileFront::encode for a result of one array: .npy if the output is so named, else NeXus.
decltype(FileFront::encode) single_result(const std::string& plugin, std::int64_t format_version,
                                          const std::string& array);

}  // namespace beamcl
