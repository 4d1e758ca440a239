// Summaries for people and, as JSON, for scripts.
#pragma once

#include "jobs/run_files.hpp"

namespace beamcl::cli {

void print_run(const std::string& plugin, const std::string& output, const RunReport& report,
               bool json);
void print_devices(const std::vector<DeviceInfo>& devices, bool json);
void print_simulation(const std::string& output, const Settings& settings);

}  // namespace beamcl::cli
