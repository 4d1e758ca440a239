#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace beamcl {

using Numbers = std::vector<double>;
using Value = std::variant<bool, std::int64_t, double, std::string, Numbers>;

// By name, with underscores: {{"iterations", 100}, {"sync_every", 4}}.
using Settings = std::map<std::string, Value>;

// Describes one setting.
struct Field {
  enum class Type { flag, integer, real, text, numbers };

  std::string name;
  std::string help;
  std::string unit;
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  // For a real number, the words that leave it unset, such as "auto".
  std::vector<std::string> choices;
  // How many Numbers it takes; 0 for any.
  std::size_t count = 0;
  bool may_be_nan = false;
  Type type = Type::text;
  std::optional<Value> default_value;
};

}  // namespace beamcl
