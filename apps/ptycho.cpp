#include "apps/command_line.hpp"

int main(int argc, char** argv) {
  return beamcl::cli::run({argv + 1, argv + argc}, "ptycho");
}
