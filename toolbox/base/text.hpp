// Wording for errors and logs.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <string>
#include <vector>

#include "beamcl/plugin.hpp"

namespace beamcl {

template <class ErrorType, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw ErrorType(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// A logger that may be empty.
struct Log {
  Logger sink;

  template <class... Arguments>
  void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (sink) sink(LogLevel::info, fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  template <class... Arguments>
  void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (sink) sink(LogLevel::warning, fmt::format(format, std::forward<Arguments>(arguments)...));
  }
};

// "(516, 128, 128)"
std::string shape_text(const Shape& shape);
// "1.17 GiB"
std::string size_text(std::uint64_t bytes);
std::string value_text(const Value& value);
std::string joined(const std::vector<std::string>& parts, const std::string& separator = ", ");
// The parts between any of the separators, without surrounding blanks and without empty ones.
std::vector<std::string> split(const std::string& text, const std::string& separators);
std::string lower_case(std::string text);
// False unless all of `text` is one number.
template <class Number>
bool parse_number(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end;
}
// "did you mean ...?" if one of `known` is close, else the whole list.
std::string suggestion(const std::string& wrong, const std::vector<std::string>& known);

}  // namespace beamcl
