#include "number_table.hpp"

#include <algorithm>

#include "text.hpp"
#include "text_file.hpp"

namespace beamcl {
namespace {

// A unit in brackets stays with its name, and an empty cell stays one.
std::vector<std::string> cells_of(std::string line) {
  std::erase(line, '"');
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

}  // namespace

NumberTable read_number_table(const std::filesystem::path& path, bool is_growing) {
  std::vector<std::string> lines = read_lines(path);
  if (is_growing) lines.pop_back();
  NumberTable table;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t comment = std::min(lines[i].find_first_of("#%"), lines[i].size());
    const auto cells = cells_of(lines[i].substr(0, comment));
    double number = 0;
    const auto is_number = [&](const std::string& cell) { return parse_number(cell, number); };
    if (table.rows.empty() &&
        (cells.empty() ||
         !(is_number(cells[0]) || std::isdigit(static_cast<unsigned char>(cells[0][0]))))) {
      const auto names =
          cells.empty() ? cells_of(lines[i].substr(std::min(comment + 1, lines[i].size()))) : cells;
      if (!names.empty()) table.names = names;
      continue;
    }
    if (cells.empty()) continue;
    Numbers& row = table.rows.emplace_back();
    for (const std::string& cell : cells) {
      if (!is_number(cell))
        fail<DataError>("{}, line {}: expected a number, found \"{}\"", path.string(), i + 1, cell);
      row.push_back(number);
    }
    if (row.size() != table.rows[0].size()) {
      fail<DataError>("{}, line {}: has {} numbers, and the first row has {}", path.string(), i + 1,
                      row.size(), table.rows[0].size());
    }
  }
  if (table.rows.empty() || table.names.size() != table.rows[0].size()) table.names.clear();
  for (std::string& name : table.names) name = lower_case(name);
  return table;
}

}  // namespace beamcl
