// Summaries for people and, as JSON, for scripts.
#pragma once

#include "apps/check_devices.hpp"
#include "jobs/run_files.hpp"

namespace beamcl::cli {

void print_run(const std::string& plugin, const std::string& output, const RunReport& report,
               bool json);
void print_devices(const std::vector<DeviceInfo>& devices, bool json);
// With all that a bug report needs.
void print_checks(const std::vector<DeviceCheck>& checks, bool json);
void print_simulation(const std::string& output, const Settings& settings);

}  // namespace beamcl::cli
