#include "apps/number_lists.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace beamcl::cli {
namespace {

bool is_numbers(const std::string& word) {
  double number = 0;
  return std::ranges::all_of(split(word, " "),
                             [&](const auto& part) { return parse_number(part, number); });
}

}  // namespace

std::string ListEnd::hint() const {
  return fmt::format("; \"{}\" is not a number, so it ended {} and was taken for an input", word,
                     flag);
}

void spell_out_fractions(std::vector<std::string>& arguments) {
  for (std::string& word : arguments) {
    if (double number = 0; word.starts_with("-.") && parse_number(word, number))
      word.insert(1, "0");
  }
}

std::vector<ListEnd> end_number_lists(const CLI::App& program,
                                      std::vector<std::string>& arguments) {
  std::vector<ListEnd> ends;
  const CLI::App* command = &program;
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    for (const CLI::App* inner : command->get_subcommands({})) {
      if (inner->get_name() == arguments[i]) command = inner;
    }
    const std::string flag = arguments[i].substr(0, arguments[i].find('='));
    const auto* option = flag.starts_with("--") ? command->get_option_no_throw(flag) : nullptr;
    if (!option || !option->get_allow_extra_args()) continue;
    if (flag == arguments[i]) ++i;
    while (i + 1 < arguments.size() && is_numbers(arguments[i + 1])) ++i;
    if (i + 1 >= arguments.size() || arguments[i + 1].starts_with('-')) continue;
    const std::string& next = arguments[++i];
    if (next.find_first_of("0123456789") == 0) ends.push_back({flag, next});
    // CLI11 drops this word after a list.
    arguments.insert(arguments.begin() + static_cast<std::ptrdiff_t>(i), "--");
  }
  return ends;
}

}  // namespace beamcl::cli
