#include "beamline/controls.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "base/text.hpp"

namespace beamcl::beamline {
namespace {

// Columns count characters.
std::size_t offset_of(const std::string& text, const toml::source_position& place) {
  std::size_t offset = 0;
  for (std::size_t line = 1; line < place.line; ++line) offset = text.find('\n', offset) + 1;
  for (std::size_t column = 1; column < place.column && offset < text.size(); ++column) {
    while ((static_cast<unsigned char>(text[++offset]) & 0xC0) == 0x80) continue;
  }
  return offset;
}

bool is_adjustable(const std::string& key) {
  static const std::vector<std::string> stems{"position", "length", "width", "low",   "high",
                                              "offset",   "count",  "focal", "pitch", "in"};
  return std::ranges::count(stems, key.substr(0, key.find('_'))) > 0;
}

void add_controls(const std::string& text, const toml::table& table, std::string name,
                  std::vector<Control>& all) {
  const toml::node* type = nullptr;
  std::vector<Control> own;
  for (auto&& [key, node] : table) {
    const std::string word = lower_case(std::string(key.str()));
    if (word == "type") type = &node;
    if (!is_adjustable(word) || !(node.is_number() || node.is_boolean())) continue;
    const std::size_t first = offset_of(text, node.source().begin);
    own.push_back({"", word,
                   node.is_boolean() ? (node.value_or(false) ? 1 : 0) : node.value_or(0.0),
                   node.is_boolean(), first, offset_of(text, node.source().end) - first});
  }
  std::ranges::sort(own, {}, &Control::first);
  if (type) name = lower_case(type->value_or(std::string()));
  if (type && name != "drift" && std::ranges::count(own, "in", &Control::key) == 0)
    own.push_back({"", "in", 1, true, offset_of(text, type->source().end), 0,
                   table.is_inline() ? ", in = " : "\nin = "});
  for (Control& control : own) {
    control.element = fmt::format("{} (line {})", name, table.source().begin.line);
    all.push_back(control);
  }
}

}  // namespace

std::vector<Control> controls_of(const std::string& text) {
  const toml::table root = toml::parse(text);
  std::vector<Control> all;
  for (auto&& [key, node] : root) {
    const std::string name = lower_case(std::string(key.str()));
    if (name == "screen" && node.is_table()) add_controls(text, *node.as_table(), name, all);
    if (name != "element" || !node.is_array_of_tables()) continue;
    for (const toml::node& element : *node.as_array())
      add_controls(text, *element.as_table(), name, all);
  }
  return all;
}

std::string with_values(std::string text, const std::vector<Control>& controls,
                        const std::map<std::size_t, double>& values) {
  std::vector<std::pair<const Control*, double>> changes;
  for (const auto& [number, value] : values) {
    if (controls.at(number).value != value) changes.emplace_back(&controls[number], value);
  }
  std::ranges::sort(changes, std::greater(),
                    [](const auto& change) { return change.first->first; });
  for (const auto& [control, value] : changes)
    text.replace(control->first, control->count,
                 control->prefix + (control->is_switch ? fmt::format("{}", value != 0)
                                                       : fmt::format("{}", value)));
  return text;
}

}  // namespace beamcl::beamline
