#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl::cli {

struct Request : FileRunRequest {
  bool json = false;
  bool verify = false;
  // [ADDRESS:]PORT, or empty.
  std::string serve;
};

// From input files to output files. Returns the exit status.
int run_plugin(const Definition& definition, Request request);

}  // namespace beamcl::cli
