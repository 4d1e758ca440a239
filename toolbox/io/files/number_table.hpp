// Columns of numbers, as people and spreadsheets save them.
#pragma once

#include <filesystem>

#include "beamcl/settings.hpp"

namespace beamcl {

struct NumberTable {
  // The lines before the numbers that have a name for each column, in lower case.
  std::vector<std::vector<std::string>> headers;
  // NaN for a cell that holds no number.
  std::vector<Numbers> rows;
  // For each column that has such a cell: where the first is, and what it holds.
  std::map<std::size_t, std::string> faults;
};

// Blanks, commas or semicolons separate the columns. With semicolons or tabs, a comma may be a
// decimal point. A file that `is_growing` may end in an unfinished line.
NumberTable read_number_table(const std::filesystem::path& path, bool is_growing = false);

}  // namespace beamcl
