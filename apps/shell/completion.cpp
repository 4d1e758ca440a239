#include "apps/shell/completion.hpp"

#include "base/text.hpp"

namespace beamcl::cli {
namespace {

// zsh runs bash's completions.
constexpr const char* zsh_prelude =
    R"((( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
autoload -Uz bashcompinit && bashcompinit
)";

constexpr const char* script = R"(_beamcl() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} command= offered= each
  if [[ ${{COMP_WORDS[0]}} == *ptycho ]]; then
    command=' ptycho'
  elif ((COMP_CWORD > 2)) && [[ ${{COMP_WORDS[1]}} == simulate ]]; then
    command=" simulate ${{COMP_WORDS[2]}}"
  elif ((COMP_CWORD > 1)); then
    command=" ${{COMP_WORDS[1]}}"
  fi
  case "$command/$before/$word" in
{}  esac
  COMPREPLY=()
  for each in $offered; do
    [[ $each == "$word"* ]] && COMPREPLY+=("$each")
  done
  return 0
}}
complete -o default -F _beamcl beamcl ptycho
)";

// A plugin from outside may have any text among its choices.
std::string quoted(const std::string& text) {
  std::string made = "'";
  for (const char each : text) made += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return made + "'";
}

// A type's name lists the choices, as in "X|auto", where capitals stand for a value.
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  std::vector<std::string> choices = split(type, "|");
  std::erase_if(choices, [&](const auto& word) { return word == "X" || word == "N"; });
  return type.find('|') == std::string::npos ? std::vector<std::string>() : choices;
}

std::string cases_of(const CLI::App& command, const std::string& path) {
  std::string cases;
  const auto offer = [&](const std::string& pattern, const std::vector<std::string>& words) {
    if (!words.empty())
      cases += fmt::format("    {}) offered={} ;;\n", pattern, quoted(joined(words, " ")));
  };
  std::vector<std::string> flags, commands;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      flags.push_back("--" + name);
      offer(quoted(fmt::format("{}/--{}/", path, name)) + "*", choices_of(*option));
    }
  }
  offer(quoted(path + "/") + "*/-*", flags);
  for (const CLI::App* inner : command.get_subcommands({})) {
    commands.push_back(inner->get_name());
    cases += cases_of(*inner, path + " " + inner->get_name());
  }
  offer(quoted(path + "/") + "*", commands);
  return cases;
}

}  // namespace

std::string completion_script(const CLI::App& program, const std::string& shell) {
  return (shell == "zsh" ? zsh_prelude : "") + fmt::format(script, cases_of(program, ""));
}

}  // namespace beamcl::cli
