// One list of fields ties a typed settings struct to flags, help text and stored settings.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>

#include "beamcl/settings.hpp"

namespace beamcl {

namespace detail {
// Checks names, types and ranges, and fills in defaults. Throws UsageError.
Settings resolve(const std::vector<Field>& fields, const Settings& given);
}  // namespace detail

template <class Struct>
class FieldList {
 public:
  // Members are bool, integer, double, string, optional<double>, optional<int64_t>, Numbers (empty
  // when not given), or an enum whose values number the field's choices. The struct's initialisers
  // are the defaults.
  template <class T>
  FieldList& add(T Struct::*member, Field field) {
    static const Struct defaults{};
    field.default_value = to_value(defaults.*member, field);
    field.type = field.default_value ? static_cast<Field::Type>(field.default_value->index())
                                     : Field::Type::real;
    if constexpr (std::is_same_v<T, Numbers>) field.type = Field::Type::numbers;
    if constexpr (std::is_same_v<T, std::optional<std::int64_t>>) field.type = Field::Type::integer;
    setters_.push_back([member, field](Struct& target, const Value& value) {
      target.*member = from_value<T>(value, field);
    });
    fields_.push_back(std::move(field));
    return *this;
  }

  const std::vector<Field>& fields() const { return fields_; }

  Struct parse(const Settings& given) const {
    const Settings settings = detail::resolve(fields_, given);
    Struct target{};
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const auto found = settings.find(fields_[i].name);
      if (found != settings.end()) setters_[i](target, found->second);
    }
    return target;
  }

 private:
  template <class T>
  static std::optional<Value> to_value(const T& member, const Field& field) {
    if constexpr (std::is_enum_v<T>) {
      return field.choices.at(static_cast<std::size_t>(member));
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<std::int64_t>(member);
    } else if constexpr (std::is_same_v<T, Numbers>) {
      return member.empty() ? std::nullopt : std::optional<Value>(member);
    } else {
      return member;
    }
  }

  template <class T>
  static T from_value(const Value& value, const Field& field) {
    if constexpr (std::is_enum_v<T>) {
      const auto& names = field.choices;
      return static_cast<T>(std::find(names.begin(), names.end(), std::get<std::string>(value)) -
                            names.begin());
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<T>(std::get<std::int64_t>(value));
    } else if constexpr (std::is_same_v<T, std::optional<double>> ||
                         std::is_same_v<T, std::optional<std::int64_t>>) {
      return std::get<typename T::value_type>(value);
    } else {
      return std::get<T>(value);
    }
  }

  std::vector<Field> fields_;
  std::vector<std::function<void(Struct&, const Value&)>> setters_;
};

}  // namespace beamcl
