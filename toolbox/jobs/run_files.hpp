// From input files to output files: the command, and Python's run_files.
#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl {

struct RunReport {
  // Without the arrays that went to the output as they were made.
  Result result;
  Provenance provenance;
  std::map<std::string, double> seconds;
  // With the settings as they were used.
  Job job;
};

// Every process must call it, and only the first one's report is whole.
RunReport run_files(const Definition& definition, FileRunRequest request);

}  // namespace beamcl
