#include "beamline/table.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "physics/constants.hpp"

namespace beamcl::beamline {
namespace {

using Endings = std::vector<std::pair<std::string, double>>;

const Endings& endings_of(Quantity quantity) {
  static const std::array<Endings, 4> all{
      Endings{{"", 1}},
      {{"_m", 1}, {"_cm", 1e-2}, {"_mm", 1e-3}, {"_um", 1e-6}, {"_nm", 1e-9}},
      {{"_kev", 1}, {"_ev", 1e-3}},
      {{"_rad", 1}, {"_mrad", 1e-3}, {"_urad", 1e-6}, {"_deg", 1 / degrees_per_radian}}};
  return all.at(static_cast<std::size_t>(quantity));
}

toml::table& as_table(void* node) {
  static toml::table none;
  return node ? *static_cast<toml::table*>(node) : none;
}

std::string shown(const toml::node& node) {
  if (node.is_table() || node.is_array()) return node.is_table() ? "a table" : "a list";
  std::ostringstream text;
  text << toml::node_view(node);
  return text.str();
}

}  // namespace

struct Table::Document {
  std::string name;
  toml::table root;
  bool is_changed = false;
};

struct Table::Entry {
  toml::node* node = nullptr;
  std::string key;
  double unit = 1;
};

Table::Table(const std::string& text, const std::string& name)
    : document_(std::make_shared<Document>(Document{name})), node_(&document_->root) {
  try {
    document_->root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail<DataError>("{}, line {}: {}", name, error.source().begin.line, error.description());
  }
}

Table::Entry Table::find(const std::string& key, Quantity quantity) {
  Entry found;
  for (const auto& [ending, unit] : endings_of(quantity)) {
    known_.push_back(key + ending);
    for (auto&& [own, node] : as_table(node_)) {
      if (lower_case(std::string(own.str())) != key + ending) continue;
      if (found.node) refuse(std::string(own.str()), fmt::format("{} is given twice", key));
      found = {&node, std::string(own.str()), unit};
    }
  }
  return found;
}

Table Table::table(const std::string& key) {
  const Entry entry = find(key, Quantity::plain);
  if (entry.node && !entry.node->is_table())
    refuse(entry.key, fmt::format("expected one [{}] table", key));
  return {document_, entry.node ? entry.node->as_table() : nullptr};
}

std::vector<Table> Table::tables(const std::string& key) {
  const Entry entry = find(key, Quantity::plain);
  std::vector<Table> all;
  if (!entry.node) return all;
  if (!entry.node->is_array_of_tables() &&
      !(entry.node->is_array() && entry.node->as_array()->empty()))
    refuse(entry.key, fmt::format("expected [[{}]], with double brackets", key));
  for (toml::node& each : *entry.node->as_array()) all.push_back({document_, each.as_table()});
  return all;
}

bool Table::is_empty() const {
  return as_table(node_).empty();
}

std::size_t Table::line() const {
  return std::max<std::size_t>(as_table(node_).source().begin.line, 1);
}

Numbers Table::numbers(const std::string& key, Quantity quantity, Limits limits) {
  const Entry entry = find(key, quantity);
  Numbers values;
  const auto add = [&](const toml::node& node) {
    const double value = node.is_number() ? node.value_or<double>(NAN) : NAN;
    const bool is_high_enough =
        limits.may_be_lowest ? value >= limits.lowest : value > limits.lowest;
    if (!is_high_enough || !(value <= limits.highest)) {
      std::string range;
      if (limits.lowest > Limits{}.lowest)
        range = fmt::format(" {} {:g}", limits.may_be_lowest ? "from" : "above", limits.lowest);
      if (limits.highest < Limits{}.highest) range += fmt::format(" up to {:g}", limits.highest);
      refuse(entry.key,
             fmt::format("{}: found {}; expected a number{}", entry.key, shown(node), range));
    }
    values.push_back(value * entry.unit);
  };
  const toml::array* const list = entry.node ? entry.node->as_array() : nullptr;
  if (list && !list->empty()) {
    std::for_each(list->begin(), list->end(), add);
  } else if (entry.node) {
    add(*entry.node);
  }
  return values;
}

std::optional<double> Table::number(const std::string& key, Quantity quantity, Limits limits) {
  const Numbers values = numbers(key, quantity, limits);
  if (values.size() > 1) refuse(key, fmt::format("{}: found a list; expected one number", key));
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

double Table::required(const std::string& key, Quantity quantity, Limits limits) {
  const auto value = number(key, quantity, limits);
  if (!value && missing_.empty()) missing_ = key + endings_of(quantity)[0].first;
  return value.value_or(1);
}

std::size_t Table::count(const std::string& key, std::size_t usual, std::size_t least,
                         std::size_t most) {
  const auto value =
      number(key, Quantity::plain, {static_cast<double>(least), true, static_cast<double>(most)});
  if (value && *value != std::floor(*value))
    refuse(key, fmt::format("{}: found {}; expected a whole number", key, *value));
  return value ? static_cast<std::size_t>(*value) : usual;
}

bool Table::flag(const std::string& key, bool usual) {
  const Entry entry = find(key, Quantity::plain);
  if (entry.node && !entry.node->is_boolean())
    refuse(key, fmt::format("{}: found {}; expected true or false", key, shown(*entry.node)));
  return entry.node ? entry.node->value_or(usual) : usual;
}

std::optional<std::string> Table::text(const std::string& key) {
  const Entry entry = find(key, Quantity::plain);
  if (entry.node && !entry.node->is_string())
    refuse(key, fmt::format("{}: found {}; expected text in quotes", key, shown(*entry.node)));
  return entry.node ? entry.node->value<std::string>() : std::nullopt;
}

std::string Table::choice(const std::string& key, const std::vector<std::string>& choices,
                          const std::string& usual) {
  std::string word = lower_case(text(key).value_or(usual));
  if (word.empty())
    refuse(key, fmt::format("{} is missing; expected one of {}", key, joined(choices)));
  if (std::ranges::count(choices, word) == 0)
    refuse(key, fmt::format("unknown {} \"{}\"; {}", key, word, suggestion(word, choices)));
  return word;
}

void Table::replace_name(const std::string& key, Quantity quantity,
                         const std::function<Numbers(const std::string&)>& read) {
  const Entry entry = find(key, quantity);
  if (!entry.node || !entry.node->is_string()) return;
  toml::array list;
  try {
    for (const double value : read(entry.node->value_or(std::string()))) list.push_back(value);
  } catch (const Error& error) {
    refuse(entry.key, error.what());
  }
  as_table(node_).insert_or_assign(entry.key, list);
  document_->is_changed = true;
}

void Table::add_count(const std::string& key, std::size_t count) {
  as_table(node_).insert_or_assign(key, static_cast<std::int64_t>(count));
}

void Table::finish() const {
  for (auto&& [own, node] : as_table(node_)) {
    const std::string key(own.str());
    if (std::ranges::count(known_, lower_case(key)) > 0) continue;
    std::vector<std::string> with_units;
    std::ranges::copy_if(known_, std::back_inserter(with_units), [&](const std::string& known) {
      return known.substr(0, known.rfind('_')) == key && std::ranges::count(with_units, known) == 0;
    });
    if (!with_units.empty())
      refuse(key, fmt::format("{} needs a unit: {}", key, joined(with_units)));
    refuse(key, fmt::format("unknown key {}; {}", key, suggestion(key, known_)));
  }
  if (!missing_.empty()) refuse("", missing_ + " is missing");
}

void Table::refuse(const std::string& key, const std::string& message) const {
  std::size_t own_line = line();
  for (auto&& [own, node] : as_table(node_)) {
    const std::string name(own.str());
    const bool is_it =
        name == key || (!as_table(node_).contains(key) && name.substr(0, name.rfind('_')) == key);
    if (is_it && own.source().begin.line > 0) own_line = own.source().begin.line;
  }
  fail<DataError>("{}, line {}: {}", document_->name, own_line, message);
}

std::string Table::rewritten() const {
  std::ostringstream text;
  if (document_->is_changed) text << document_->root;
  return text.str();
}

Table table_in(const std::string& setting, const std::string& plugin) {
  if (setting.find('=') == std::string::npos)
    fail<UsageError>("beamline: expected the text of a TOML file; read_{} reads one", plugin);
  return {setting, "beamline"};
}

}  // namespace beamcl::beamline
