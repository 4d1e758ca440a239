// Summaries for people and, as JSON, for scripts.
#pragma once

#include "definition.hpp"

namespace beamcl::cli {

struct RunReport {
  std::string plugin;
  std::string output;
  Provenance provenance;
  Result result;
  std::map<std::string, double> seconds;
};

void print_run(const RunReport& report, bool json);
void print_devices(const std::vector<DeviceInfo>& devices, bool json);
void print_simulation(const std::string& output, const Settings& settings);

}  // namespace beamcl::cli
