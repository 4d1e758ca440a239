// Checking settings against their fields.
#pragma once

#include "base/text.hpp"
#include "beamcl/field_list.hpp"

namespace beamcl {

using detail::resolve;

// A base's member as one of `Struct`, as FieldList::add takes it.
template <class Struct, class T, class Base>
constexpr T Struct::*member_of(T Base::*member) {
  return member;
}

// The value in the field's own type. `label` is what errors call it.
Value checked_value(const Field& field, const Value& value, const std::string& label);
// Likewise, from text that a user typed.
Value parse_value(const Field& field, const std::string& text, const std::string& label);

// Settings that do nothing without another.
struct Dependents {
  std::vector<std::string> names;
  // As in "rings vo".
  std::string need;
  bool is_met;
};
// Warns of each that is set to other than its default, though its need is not met.
void warn_of_idle_settings(const std::vector<Field>& fields, const Settings& settings,
                           const std::vector<Dependents>& dependents, const Log& log);

// Throws UsageError at a fraction. The numbers are not negative.
std::vector<std::size_t> whole_numbers(const Numbers& numbers, const std::string& label);

// Bytes, from "512M", "1.5GiB" or "1000000".
std::uint64_t parse_size(const std::string& typed, const std::string& label);

}  // namespace beamcl
