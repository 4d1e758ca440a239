// Text that users type or save.
#pragma once

#include <filesystem>
#include <vector>

#include "beamcl/array.hpp"

namespace beamcl {

// As UTF-8, from UTF-8 or UTF-16 with any system's line ends. Typographic blanks, minus signs and
// quotes become plain ones.
std::vector<std::string> read_lines(const std::filesystem::path& path);

// One column or one row of numbers, with # comments and perhaps a heading. float64.
Array read_number_list(const std::filesystem::path& path);

}  // namespace beamcl
