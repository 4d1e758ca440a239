#include "io/formats/spline_file.hpp"

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/files/text_file.hpp"

namespace beamcl {
namespace {

constexpr std::size_t field_width = 14;

bool parse_all(const std::vector<std::string>& words, std::vector<double>& numbers) {
  std::vector<double> parsed(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!parse_number(words[i], parsed[i])) return false;
  }
  numbers.insert(numbers.end(), parsed.begin(), parsed.end());
  return true;
}

// Fortran's fields may touch. They are aligned to the right, so they are counted from there.
std::vector<std::string> fixed_fields(std::string line) {
  std::vector<std::string> fields;
  line.erase(line.find_last_not_of(" \t") + 1);
  while (!line.empty()) {
    const std::size_t start = line.size() - std::min(field_width, line.size());
    const auto words = split(line.substr(start), " \t");
    fields.insert(fields.begin(), words.begin(), words.end());
    line.erase(start);
  }
  return fields;
}

}  // namespace

Array read_spline_file(const std::filesystem::path& path) {
  static const std::vector<std::string> headings{"VALID REGION", "GRID SPACING", "X-DISTORTION",
                                                 "Y-DISTORTION"};
  std::vector<double> numbers;
  std::size_t section = 0;
  std::size_t line_number = 0;
  for (const std::string& line : read_lines(path)) {
    ++line_number;
    const auto words = split(line, " \t");
    if (section < headings.size() &&
        lower_case(joined(words, " ")).starts_with(lower_case(headings[section]))) {
      ++section;
    } else if (section > 0 && !parse_all(words, numbers) &&
               !parse_all(fixed_fields(line), numbers)) {
      fail<DataError>("{}, line {}: expected numbers, found \"{:.70}\"", path.string(), line_number,
                      line);
    }
  }
  if (section < headings.size()) {
    fail<DataError>("{}: expected a Fit2D spline file, but it has no {}", path.string(),
                    headings[section]);
  }
  return to_array(numbers, {numbers.size()});
}

}  // namespace beamcl
