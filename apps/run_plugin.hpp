#pragma once

#include "definition.hpp"

namespace beamcl::cli {

struct Request {
  std::vector<std::string> inputs;
  std::string output;
  std::string png;
  Settings settings;
  Settings file_options;
  InitOptions init;
  bool json = false;
  bool force = false;
  bool verify = false;
};

// From input files to output files. Returns the exit status.
int run_plugin(const Definition& definition, Request request);

}  // namespace beamcl::cli
