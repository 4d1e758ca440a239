#include "io/files/number_table.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "io/files/text_file.hpp"

namespace beamcl {
namespace {

// A unit in brackets stays with its name, and an empty cell stays one.
std::vector<std::string> cells_of(std::string line) {
  std::erase(line, '"');
  // As East Asian keyboards type them.
  for (const auto& [wide, plain] :
       {std::pair{"\uFF08", "("}, {"\uFF09", ")"}, {"\uFF3B", "["}, {"\uFF3D", "]"}}) {
    for (std::size_t at = 0; (at = line.find(wide, at)) != line.npos;)
      line.replace(at, std::string_view(wide).size(), plain);
  }
  const auto parted_by = [&](const std::string& separator) {
    std::vector<std::string> cells;
    for (std::size_t start = 0; start <= line.size();) {
      const std::size_t end = std::min(line.find(separator, start), line.size());
      cells.push_back(joined(split(line.substr(start, end - start), " \t"), " "));
      start = end + 1;
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  };
  if (line.find('\t') != std::string::npos &&
      line.find_first_of("0123456789;") == std::string::npos)
    return split(line, "\t,");
  std::vector<std::string> words;
  for (const std::string& word : split(line, " \t")) {
    const bool is_unit = !words.empty() && (word[0] == '(' || word[0] == '[');
    is_unit ? void(words.back() += " " + word) : words.push_back(word);
  }
  const bool commas_part = std::ranges::any_of(words, [&](const std::string& word) {
    return word.find(',') != std::string::npos &&
           (words.size() == 1 || word.starts_with(',') || word.ends_with(',') ||
            word.find('.') != std::string::npos ||
            std::isalpha(static_cast<unsigned char>(word[0])));
  });
  std::vector<std::string> cells = line.find(';') != std::string::npos ? parted_by(";")
                                   : commas_part                       ? parted_by(",")
                                                                       : words;
  for (std::string& cell : cells) std::ranges::replace(cell, ',', '.');
  return cells;
}

// Before the first row. A row whose first value is missing is not one.
bool is_header(const std::vector<std::string>& cells, const Numbers& row) {
  if (row.empty()) return true;
  const auto numbers = std::ranges::count_if(row, [](double value) { return !std::isnan(value); });
  const auto is_missing = [](const std::string& cell) {
    const std::string word = lower_case(cell);
    return word.empty() || word == "nan" || word == "na" || word == "n/a" || word == "none";
  };
  if (std::ranges::all_of(cells, is_missing) || (is_missing(cells[0]) && numbers > 0)) return false;
  return numbers < 2 && std::isnan(row[0]);
}

}  // namespace

NumberTable read_number_table(const std::filesystem::path& path, bool is_growing) {
  std::vector<std::string> lines = read_lines(path);
  if (is_growing) lines.pop_back();
  NumberTable table;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t comment = std::min(lines[i].find_first_of("#%"), lines[i].size());
    const auto cells = cells_of(lines[i].substr(0, comment));
    Numbers row;
    for (const std::string& cell : cells) {
      if (!parse_number(cell, row.emplace_back())) row.back() = NAN;
    }
    if (table.rows.empty() && is_header(cells, row)) {
      // SPEC's files label their columns after #L.
      const std::size_t start =
          std::min(comment + (lines[i].starts_with("#L ") ? 2 : 1), lines[i].size());
      table.headers.push_back(cells_of(
          lower_case(cells.empty() ? lines[i].substr(start) : lines[i].substr(0, comment))));
      continue;
    }
    if (cells.empty()) continue;
    const std::string place = fmt::format("{}, line {}", path.string(), i + 1);
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (std::isnan(row[k]) && lower_case(cells[k]) != "nan")
        table.faults.emplace(k,
                             fmt::format("{}: expected a number, found \"{}\"", place, cells[k]));
    }
    if (table.rows.emplace_back(row).size() != table.rows[0].size()) {
      fail<DataError>("{}: has {} numbers, and the first row has {}", place, row.size(),
                      table.rows[0].size());
    }
  }
  std::erase_if(table.headers, [&](const auto& names) {
    return table.rows.empty() || names.size() != table.rows[0].size();
  });
  return table;
}

}  // namespace beamcl
