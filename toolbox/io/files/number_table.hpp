// Columns of numbers, as people and spreadsheets save them.
#pragma once

#include <filesystem>
#include <set>

#include "beamcl/settings.hpp"

namespace beamcl {

struct NumberTable {
  // Whether the column holds 0, 1, 2, ... or 1, 2, 3, ...
  bool counts_rows(std::size_t column) const;
  // Whether a header has one of these words, which blanks separate, in the column's name.
  bool is_named(std::size_t column, const std::string& words) const;
  // By its name. An I or N must also step evenly.
  bool is_time(std::size_t column) const;
  bool is_time_or_index(std::size_t column) const;
  // For messages: the name in quotes, or the number from 1.
  std::string name_of(std::size_t column) const;

  // The lines before the numbers that have a name for each column, in lower case.
  std::vector<std::vector<std::string>> headers;
  // NaN for a cell that holds no number.
  std::vector<Numbers> rows;
  // For each column that has such a cell: where the first is, and what it holds.
  std::map<std::size_t, std::string> faults;
  // The columns in which every number is like 1,500, and was read as 1.5.
  std::set<std::size_t> may_have_thousands;
  // As they were written.
  std::vector<std::vector<std::string>> cells;
};

// Blanks, commas or semicolons separate the columns. With semicolons or tabs, a comma may be a
// decimal point. A file that `is_growing` may end in an unfinished line.
NumberTable read_number_table(const std::filesystem::path& path, bool is_growing = false);
NumberTable number_table_in(const std::vector<std::string>& lines, const std::string& file);

}  // namespace beamcl
