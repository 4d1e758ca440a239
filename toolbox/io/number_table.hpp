// Columns of numbers, as people and spreadsheets save them.
#pragma once

#include <filesystem>

#include "beamcl/settings.hpp"

namespace beamcl {

struct NumberTable {
  // Lower case, from the last line before the numbers. Empty unless it has a name for each column.
  std::vector<std::string> names;
  std::vector<Numbers> rows;
};

// Blanks, commas or semicolons separate the columns. With semicolons or tabs, a comma may be a
// decimal point. A file that `is_growing` may end in an unfinished line.
NumberTable read_number_table(const std::filesystem::path& path, bool is_growing = false);

}  // namespace beamcl
