#include "io/files/number_table.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/text.hpp"
#include "io/files/text_file.hpp"

namespace beamcl {
namespace {

std::string without_comment(const std::string& line) {
  return line.substr(0, line.find_first_of("#%"));
}

// The places of the commas between two digits inside quotes.
std::vector<std::size_t> quoted_commas(const std::string& line) {
  const auto is_digit = [&](std::size_t at) { return line[at] >= '0' && line[at] <= '9'; };
  std::vector<std::size_t> places;
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    is_quoted ^= line[at] == '"';
    if (is_quoted && line[at] == ',' && is_digit(at - 1) && is_digit(at + 1)) places.push_back(at);
  }
  return places;
}

// A spreadsheet quotes both "1,5" and "1,500". One number of the first kind settles it for all.
void require_quoted_commas_decimal(const std::vector<std::string>& lines, const std::string& file) {
  std::optional<std::size_t> doubtful;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const std::size_t at : quoted_commas(without_comment(lines[i]))) {
      if (lines[i].find_first_not_of("0123456789", at + 1) != at + 4) return;
      if (!doubtful) doubtful = i;
    }
  }
  if (doubtful) {
    fail<DataError>(
        "{}, line {}: a comma in a quoted number may separate thousands; save the "
        "numbers without it",
        file, *doubtful + 1);
  }
}

// A unit in brackets stays with its name. An empty cell stays one, but at the end only within the
// table's `width`.
std::vector<std::string> cells_of(std::string line, std::size_t width = 0) {
  for (const std::size_t at : quoted_commas(line)) line[at] = '.';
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
    if (std::ranges::all_of(cells, &std::string::empty)) cells.clear();
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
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
  return line.find(';') != std::string::npos ? parted_by(";")
         : commas_part                       ? parted_by(",")
                                             : words;
}

Numbers numbers_of(const std::vector<std::string>& cells) {
  constexpr std::string_view degree_sign = "\u00B0";
  Numbers row;
  for (std::string cell : cells) {
    std::ranges::replace(cell, ',', '.');
    if (cell.ends_with(degree_sign)) cell.resize(cell.size() - degree_sign.size());
    if (!parse_number(cell, row.emplace_back())) row.back() = NAN;
  }
  return row;
}

bool is_like_thousands(const std::string& cell) {
  const auto parts = split(cell, "+-,");
  return parts.size() == 2 && parts[0].size() <= 3 && parts[0][0] != '0' && parts[1].size() == 3;
}

// Beside 998, a 1,002 is hardly 1.002.
void judge_commas(NumberTable& table, std::size_t column, const std::string& file) {
  std::size_t with_commas = 0;
  for (const auto& row : table.cells) {
    if (row[column].find(',') == std::string::npos) continue;
    if (!is_like_thousands(row[column])) return;
    ++with_commas;
  }
  if (with_commas == table.cells.size()) {
    table.may_have_thousands.insert(column);
  } else if (with_commas > 0) {
    table.faults.emplace(
        column,
        fmt::format(
            "{}: the commas in column {} may separate thousands; save the numbers without them",
            file, table.name_of(column)));
  }
}

// SPEC's files label their columns after #L, with two blanks between the labels.
std::vector<std::string> spec_labels(std::string line) {
  for (std::size_t at = 0; (at = line.find("  ", at)) != line.npos;)
    line.replace(at, line.find_first_not_of(' ', at) - at, ";");
  return cells_of(lower_case(line.substr(line.find_first_of(" ;") + 1)));
}

// Before the first row. A row whose first value is missing is not one, nor is one that has text and
// numbers just where the `last` row has.
bool is_header(const std::vector<std::string>& cells, const Numbers& row, const Numbers& last) {
  if (row.empty()) return true;
  const auto is_text = [](double value) { return std::isnan(value); };
  if (!std::ranges::all_of(row, is_text) && std::ranges::equal(row, last, {}, is_text, is_text))
    return false;
  const auto numbers = std::ranges::count_if(row, [](double value) { return !std::isnan(value); });
  const auto is_missing = [](const std::string& cell) {
    const std::string word = lower_case(cell);
    return word.empty() || word == "nan" || word == "na" || word == "n/a" || word == "none";
  };
  if (std::ranges::all_of(cells, is_missing) || (is_missing(cells[0]) && numbers > 0)) return false;
  return numbers < 2 && std::isnan(row[0]);
}

}  // namespace

bool NumberTable::counts_rows(std::size_t column) const {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i][column] != rows[0][column] + static_cast<double>(i)) return false;
  }
  return rows[0][column] == 0 || rows[0][column] == 1;
}

bool NumberTable::is_named(std::size_t column, const std::string& words) const {
  const auto wanted = split(words, " ");
  return std::ranges::any_of(headers, [&](const auto& names) {
    const auto own = split(names[column], " _()[]/:.-");
    return std::ranges::find_first_of(own, wanted) != own.end();
  });
}

bool NumberTable::is_time(std::size_t column) const {
  // In counts/s, the s is no word of its own.
  const auto is_in_seconds = [&](const std::vector<std::string>& names) {
    const auto words = split(names[column], " _()[]:.-");
    return !words.empty() && std::ranges::count(split("s sec seconds ms", " "), words.back()) > 0;
  };
  return is_named(column, "t time times timestamp epoch date elapsed clock dt exposure") ||
         std::ranges::any_of(headers, is_in_seconds);
}

bool NumberTable::is_time_or_index(std::size_t column) const {
  bool steps_evenly = true;
  for (std::size_t i = 2; i < rows.size(); ++i)
    steps_evenly &= rows[i][column] - rows[i - 1][column] == rows[1][column] - rows[0][column];
  return is_time(column) || is_named(column, "idx index no nr number frame image point pt view") ||
         (steps_evenly && is_named(column, "i n"));
}

std::string NumberTable::name_of(std::size_t column) const {
  return headers.empty() || !is_utf8(headers.back()[column]) ? std::to_string(column + 1)
                                                             : '"' + headers.back()[column] + '"';
}

NumberTable read_number_table(const std::filesystem::path& path, bool is_growing) {
  std::vector<std::string> lines = read_lines(path);
  if (is_growing) lines.pop_back();
  return number_table_in(lines, path.string());
}

NumberTable number_table_in(const std::vector<std::string>& lines, const std::string& file) {
  require_quoted_commas_decimal(lines, file);
  Numbers last;
  for (auto line = lines.rbegin(); line != lines.rend() && last.empty(); ++line)
    last = numbers_of(cells_of(without_comment(*line)));
  NumberTable table;
  std::size_t width = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t comment = without_comment(lines[i]).size();
    const auto cells = cells_of(lines[i].substr(0, comment), width);
    const Numbers row = numbers_of(cells);
    if (table.rows.empty() && is_header(cells, row, last)) {
      if (lines[i].starts_with("#L ")) {
        table.headers = {spec_labels(lines[i]), cells_of(lower_case(lines[i].substr(3)))};
        continue;
      }
      const std::size_t start = std::min(comment + 1, lines[i].size());
      table.headers.push_back(cells_of(
          lower_case(cells.empty() ? lines[i].substr(start) : lines[i].substr(0, comment))));
      if (!cells.empty()) width = table.headers.back().size();
      continue;
    }
    if (cells.empty()) continue;
    width = cells.size();
    table.cells.push_back(cells);
    const std::string place = fmt::format("{}, line {}", file, i + 1);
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
  for (std::size_t column = 0; !table.rows.empty() && column < table.rows[0].size(); ++column)
    judge_commas(table, column, file);
  return table;
}

}  // namespace beamcl
