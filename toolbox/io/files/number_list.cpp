#include "io/files/number_list.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "base/partition.hpp"
#include "io/files/number_table.hpp"
#include "io/files/text_file.hpp"
#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"

namespace beamcl {
namespace {

// Lines such as 0,25 are one number each, or an index and a whole number. They are the second if a
// header names two columns, or if the first part counts the rows and the second could be a value.
bool has_decimal_commas(const std::vector<std::string>& lines) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : lines) {
    const auto words = split(line.substr(0, line.find('#')), " \t\"");
    if (words.empty()) continue;
    const auto parts = split(joined(words, ""), ",");
    const bool is_plain = words.size() == 1 && parts.size() <= 2 &&
                          words[0].find_first_not_of("+-0123456789,eE") == std::string::npos;
    if (is_plain) rows.push_back(parts);
    if (!is_plain && (!rows.empty() || parts.size() > 1)) return false;
  }
  bool may_be_indexed = rows.size() > 1;
  for (std::size_t i = 0; may_be_indexed && i < rows.size(); ++i) {
    const auto& parts = rows[i];
    may_be_indexed = parts.size() == 2 &&
                     parts[0] == std::to_string(i + (rows[0][0] == "1" ? 1 : 0)) &&
                     !(parts[1].size() > 1 && parts[1][0] == '0');
  }
  const auto has_same_fraction = [&](const auto& parts) { return parts.back() == rows[0].back(); };
  return rows.size() > 1 && (!may_be_indexed || std::ranges::all_of(rows, has_same_fraction));
}

std::vector<std::string> all_names(const NumberTable& table,
                                   const std::vector<std::size_t>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(),
                         [&](std::size_t each) { return table.name_of(each); });
  return names;
}

std::size_t column_called(const NumberTable& table, const Location& place) {
  const std::string wanted = lower_case(place.path.substr(1));
  const std::size_t width = table.rows[0].size();
  for (const auto& names : table.headers) {
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
      return name == wanted || name.starts_with(wanted + " ");
    });
    if (found != names.end()) return found - names.begin();
  }
  if (std::size_t number = 0; parse_number(wanted, number) && number >= 1 && number <= width)
    return number - 1;
  fail<DataError>("{}: has no column \"{}\"; it has {}", place.file.string(), wanted,
                  joined(all_names(table, indices_in({0, width}))));
}

std::size_t likely_column(const NumberTable& table, const ListKind& kind, const std::string& file) {
  std::vector<std::size_t> left = indices_in({0, table.rows[0].size()});
  const auto keep_if_any = [&](const auto& is_kept) {
    if (std::ranges::any_of(left, is_kept)) std::erase_if(left, std::not_fn(is_kept));
  };
  keep_if_any([&](std::size_t column) { return !table.is_time(column); });
  keep_if_any([&](std::size_t column) {
    return table.is_named(column, kind.names) &&
           !table.is_named(column, "gain range offset error err sigma std speed velocity step");
  });
  keep_if_any([&](std::size_t column) {
    return std::ranges::any_of(table.rows,
                               [&](const Numbers& row) { return !std::isnan(row[column]); });
  });
  keep_if_any([&](std::size_t column) { return !table.is_time_or_index(column); });
  if (left.size() > 1 && table.counts_rows(left[0])) left.erase(left.begin());
  if (left.size() == 1) return left[0];
  fail<DataError>("{0}: {1} may be in column {2}; choose one, as in {0}::{3}", file, kind.meaning,
                  joined(all_names(table, left), " or "), left.back() + 1);
}

// A folder's images come in the order of their names, whatever the list says.
void warn_of_unsorted_names(const NumberTable& table, const std::string& source, const Log& log) {
  for (const auto& [column, fault] : table.faults) {
    const auto is_before = [at = column](const auto& row, const auto& other) {
      return strverscmp(row[at].c_str(), other[at].c_str()) < 0;
    };
    if (has_image_name(table.cells[0][column]) && !std::ranges::is_sorted(table.cells, is_before))
      log.warn(
          "{}: its rows are not in the order of their files' names, but are taken as they stand",
          source);
  }
}

}  // namespace

NumberList read_number_list(const std::string& source, const ListKind& kind, const Log& log) {
  const Location place = locate(source);
  std::vector<std::string> lines = read_lines(place.file);
  if (place.path.empty() && has_decimal_commas(lines)) {
    // Before a semicolon, a comma parts no cells.
    for (std::string& line : lines) {
      const std::size_t end = std::min(line.find('#'), line.size());
      if (line.find(',') < end) line.insert(end, ";");
    }
  }
  const NumberTable table = number_table_in(lines, place.file);
  if (table.rows.empty()) return {};
  if (table.rows.size() == 1 && table.faults.empty() && place.path.empty()) return {table.rows[0]};
  const std::size_t column =
      place.path.empty() ? likely_column(table, kind, source) : column_called(table, place);
  if (table.faults.contains(column)) throw DataError(table.faults.at(column));
  if (table.may_have_thousands.contains(column))
    log.warn("{}: taking {} as {}, not as thousands", source, table.cells[0][column],
             table.rows[0][column]);
  warn_of_unsorted_names(table, source, log);
  const bool has_others = table.rows[0].size() > 1;
  const bool may_be_index =
      table.is_time_or_index(column) || (has_others && column == 0 && table.counts_rows(0));
  if (may_be_index && place.path.empty() && !table.is_named(column, kind.names)) {
    log.warn("{}: taking {} from column {}, though it may be a time or an index", source,
             kind.meaning, table.name_of(column));
  } else if (has_others) {
    log.info("{}: taking {} from column {}", place.file.string(), kind.meaning,
             table.name_of(column));
  }
  NumberList list{.heading = table.headers.empty() ? "" : table.headers.back()[column]};
  for (const Numbers& row : table.rows) list.values.push_back(row[column]);
  return list;
}

}  // namespace beamcl
