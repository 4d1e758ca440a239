#include "apps/shell/config_file.hpp"

#include <toml++/toml.h>

#include "base/text.hpp"
#include "io/files/text_file.hpp"
#include "plugin/lifecycle.hpp"

namespace beamcl::cli {
namespace {

// As it would be typed.
std::string words_of(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return std::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
  const auto* list = value.as_array();
  if (!list || !std::all_of(list->begin(), list->end(),
                            [](const toml::node& item) { return item.is_number(); }))
    throw UsageError("expected a text, a number or a list of numbers");
  std::vector<std::string> words;
  for (const toml::node& item : *list) words.push_back(words_of(item));
  return joined(words, " ");
}

CLI::Option& option_for(std::string key, CLI::App& command) {
  std::ranges::replace(key, '_', '-');
  std::vector<std::string> known;
  for (CLI::Option* option : command.get_options()) {
    if (option->check_lname("config") || option->check_lname("help") ||
        option->check_lname("version"))
      continue;
    if (option->check_lname(key)) return *option;
    std::ranges::copy(option->get_lnames(), std::back_inserter(known));
  }
  fail<UsageError>("{} has no such option; {}", command.get_name(), suggestion(key, known));
}

void apply_value(const std::string& key, const toml::node& value, CLI::App& command) {
  CLI::Option& option = option_for(key, command);
  const bool is_flag = option.get_expected_min() == 0;
  if (is_flag && !value.is_boolean()) throw UsageError("expected true or false");
  const std::string words = !is_flag ? words_of(value) : value.value_or(false) ? "true" : "false";
  if (option.count() > 0) return;
  option.add_result(words);
  option.run_callback();
}

void apply_table(const std::string& path, const toml::table& table, bool may_have_tables,
                 CLI::App& command) {
  for (const auto& [key, value] : table) {
    const std::string name(key.str());
    try {
      if (!value.is_table() || !may_have_tables)
        apply_value(name, value, command);
      else if (std::ranges::count(plugin_names(), name) == 0)
        fail<UsageError>("there is no such command; {}", suggestion(name, plugin_names()));
    } catch (const std::runtime_error& error) {
      fail<UsageError>("{}, line {}: {}: {}", path, value.source().begin.line, name, error.what());
    }
  }
}

}  // namespace

void apply_config_file(const std::string& path, CLI::App& command) {
  toml::table root;
  try {
    root = toml::parse(joined(read_lines(path), "\n"));
  } catch (const toml::parse_error& error) {
    fail<UsageError>("{}, line {}: {}", path, error.source().begin.line, error.description());
  }
  if (const toml::table* own = root[command.get_name()].as_table())
    apply_table(path, *own, false, command);
  apply_table(path, root, true, command);
}

}  // namespace beamcl::cli
