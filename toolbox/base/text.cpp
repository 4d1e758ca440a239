#include "base/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace beamcl {
namespace {

std::size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string shape_text(const Shape& shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

std::string size_text(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"bytes", "KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.4g} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.4g} TiB", size);
}

std::string value_text(const Value& value) {
  const auto text = []<class T>(const T& held) {
    if constexpr (std::is_same_v<T, Numbers>) {
      return fmt::format("{}", fmt::join(held, " "));
    } else {
      return fmt::format("{}", held);
    }
  };
  return std::visit(text, value);
}

std::string joined(const std::vector<std::string>& parts, const std::string& separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string> split(const std::string& text, const std::string& separators) {
  constexpr const char* blanks = " \t\r\n";
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    std::string part = text.substr(start, end - start);
    part.erase(part.find_last_not_of(blanks) + 1);
    part.erase(0, part.find_first_not_of(blanks));
    if (!part.empty()) parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

std::string suggestion(const std::string& wrong, const std::vector<std::string>& known) {
  const auto starts_so = [&](const std::string& name) { return name.starts_with(wrong); };
  if (std::count_if(known.begin(), known.end(), starts_so) == 1) {
    return fmt::format("did you mean \"{}\"?",
                       *std::find_if(known.begin(), known.end(), starts_so));
  }
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto& a, auto& b) {
    return edit_distance(wrong, a) < edit_distance(wrong, b);
  });
  if (nearest != known.end() && edit_distance(wrong, *nearest) <= 1 + wrong.size() / 4) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return "expected one of " + joined(known);
}

}  // namespace beamcl
