#include "base/fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace beamcl {
namespace {

[[noreturn]] void fail_type(const Field& field, const std::string& found,
                            const std::string& label) {
  static constexpr std::array names{"true or false", "a whole number", "a number", "text",
                                    "numbers"};
  fail<UsageError>("{}: expected {}{}, found \"{}\"", label,
                   field.count > 0 ? fmt::format("{} ", field.count) : "",
                   names.at(static_cast<std::size_t>(field.type)), found);
}

void check_range(const Field& field, double number, const std::string& label) {
  if (!std::isfinite(number) && !(field.may_be_nan && std::isnan(number)))
    fail<UsageError>("{}: expected a finite number, found {}", label, number);
  const std::string unit = field.unit.empty() ? "" : " " + field.unit;
  if (number < field.lowest) {
    fail<UsageError>("{}: expected at least {}{}, found {}", label, field.lowest, unit, number);
  }
  if (number > field.highest) {
    fail<UsageError>("{}: expected at most {}{}, found {}", label, field.highest, unit, number);
  }
}

bool leaves_unset(const Field& field, const Value& value) {
  const auto* word = std::get_if<std::string>(&value);
  return word && field.type == Field::Type::real &&
         std::ranges::count(field.choices, lower_case(*word)) > 0;
}

}  // namespace

Value checked_value(const Field& field, const Value& value, const std::string& label) {
  const auto* integer = std::get_if<std::int64_t>(&value);
  const auto* real = std::get_if<double>(&value);
  if (field.type == Field::Type::text && (integer || real) &&
      std::ranges::count(field.choices, value_text(value)) > 0)
    return value_text(value);
  if ((integer || real) && field.type == Field::Type::numbers && field.count == 0)
    return checked_value(field, Numbers{real ? *real : static_cast<double>(*integer)}, label);
  Value typed = integer && field.type == Field::Type::real ? static_cast<double>(*integer) : value;
  if (static_cast<Field::Type>(typed.index()) != field.type) {
    const std::string text = value_text(value);
    fail_type(field, std::holds_alternative<Numbers>(value) ? "[" + text + "]" : text, label);
  }
  if (integer) check_range(field, static_cast<double>(*integer), label);
  if (real) check_range(field, *real, label);
  if (const auto* numbers = std::get_if<Numbers>(&value)) {
    if (field.count > 0 && numbers->size() != field.count)
      fail_type(field, value_text(value), label);
    for (const double number : *numbers) check_range(field, number, label);
  }
  if (field.choices.empty() || field.type != Field::Type::text) return typed;

  const std::string& given = std::get<std::string>(typed);
  for (const std::string& choice : field.choices) {
    if (lower_case(choice) == lower_case(given)) return choice;
  }
  fail<UsageError>("{}: unknown choice \"{}\"; {}", label, given, suggestion(given, field.choices));
}

Value parse_value(const Field& field, const std::string& text, const std::string& label) {
  if (leaves_unset(field, text)) return text;
  if (field.type == Field::Type::text) return checked_value(field, text, label);
  if (field.type == Field::Type::numbers) {
    Numbers numbers;
    for (const std::string& word : split(text, " ")) {
      if (!parse_number(word, numbers.emplace_back())) fail_type(field, text, label);
    }
    return checked_value(field, numbers, label);
  }
  if (std::int64_t integer = 0; parse_number(text, integer)) {
    return checked_value(field, integer, label);
  }
  if (double real = 0; parse_number(text, real)) return checked_value(field, real, label);
  fail_type(field, text, label);
}

void warn_of_idle_settings(const std::vector<Field>& fields, const Settings& settings,
                           const std::vector<Dependents>& dependents, const Log& log) {
  const Settings resolved = resolve(fields, settings);
  for (const auto& [names, need, is_met] : dependents) {
    for (const Field& field : fields) {
      if (is_met || std::ranges::count(names, field.name) == 0) continue;
      const auto found = resolved.find(field.name);
      if (found != resolved.end() && found->second != field.default_value)
        log.warn("{} has no effect without {}", field.name, need);
    }
  }
}

std::vector<std::size_t> whole_numbers(const Numbers& numbers, const std::string& label) {
  for (const double number : numbers) {
    if (number != std::floor(number))
      fail<UsageError>("{}: expected whole numbers, found {}", label, number);
  }
  return {numbers.begin(), numbers.end()};
}

std::uint64_t parse_size(const std::string& typed, const std::string& label) {
  std::string text = lower_case(joined(split(typed, " "), ""));
  if (text.ends_with('b')) text.resize(text.size() - (text.ends_with("ib") ? 2 : 1));
  const std::size_t prefix =
      text.empty() ? std::string::npos : std::string("kmgt").find(text.back());
  if (prefix != std::string::npos) text.pop_back();
  char* end = nullptr;
  const double bytes =
      std::ldexp(std::strtod(text.c_str(), &end), 10 * static_cast<int>(prefix + 1));
  if (*end != '\0' || !(bytes >= 1 && bytes < 1e19)) {
    fail<UsageError>("{}: expected a size such as 512M or 8G, found \"{}\"", label, typed);
  }
  return static_cast<std::uint64_t>(bytes);
}

Settings detail::resolve(const std::vector<Field>& fields, const Settings& given) {
  Settings resolved;
  std::vector<std::string> names;
  for (const Field& field : fields) {
    names.push_back(field.name);
    if (const auto found = given.find(field.name);
        found != given.end() && !leaves_unset(field, found->second)) {
      resolved[field.name] = checked_value(field, found->second, field.name);
    } else if (field.default_value) {
      resolved[field.name] = *field.default_value;
    }
  }
  for (const auto& [name, value] : given) {
    if (std::ranges::count(names, name) == 0) {
      fail<UsageError>("unknown setting \"{}\"; {}", name, suggestion(name, names));
    }
  }
  return resolved;
}

}  // namespace beamcl
