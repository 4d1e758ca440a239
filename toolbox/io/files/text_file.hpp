// Text that users type or save.
#pragma once

#include <filesystem>
#include <vector>

#include "beamcl/array.hpp"

namespace beamcl {

// As UTF-8, from UTF-8 or UTF-16 with any system's line ends. Typographic blanks, minus signs and
// quotes become plain ones.
std::vector<std::string> read_lines(const std::filesystem::path& path);

bool is_utf8(std::string text);

}  // namespace beamcl
