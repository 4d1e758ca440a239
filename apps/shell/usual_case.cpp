#include "apps/shell/usual_case.hpp"

#include "base/text.hpp"

namespace beamcl::cli {

void put_usual_case_first(CLI::App& command, const FileInterface& files) {
  // Only in the command's own help, since the list of commands shows descriptions too.
  if (!files.example.empty())
    command.preparse_callback([&command, &files](std::size_t /*arguments*/) {
      command.description(fmt::format("{}\n\nExample: beamcl {} {}\n", command.get_description(),
                                      command.get_name(), files.example));
    });
  for (const std::string& name : split("help version output png " + files.usual_flags, " ")) {
    if (CLI::Option* option = command.get_option_no_throw("--" + name))
      option->group("Usual options");
  }
}

}  // namespace beamcl::cli
