// Rewrites the numbers on a command line that CLI11 would misread.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace beamcl::cli {

// A word that was taken for an input, but starts like one more number of the flag's list.
struct ListEnd {
  std::string flag;
  std::string word;

  // For the end of an error message.
  std::string hint() const;
};

// CLI11 takes -.5 for an option.
void spell_out_fractions(std::vector<std::string>& arguments);

// A list of any length ends at the first word that is not numbers, which may then be an input.
std::vector<ListEnd> end_number_lists(const CLI::App& program, std::vector<std::string>& arguments);

}  // namespace beamcl::cli
