#include "apps/report.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <iostream>

#include "apps/json.hpp"
#include "apps/terminal.hpp"
#include "device/device_choice.hpp"

namespace beamcl::cli {
namespace {

using cli::json_of;

Json json_of(const std::vector<DeviceInfo>& devices) {
  Json list = Json::array();
  for (const DeviceInfo& device : devices) {
    list.push_back({{"id", device.id},
                    {"name", device.name},
                    {"type", device.type},
                    {"fp64", device.fp64},
                    {"vendor", device.vendor},
                    {"platform", device.platform},
                    {"driver", device.driver},
                    {"compute_units", device.compute_units},
                    {"memory", device.memory},
                    {"max_allocation", device.max_allocation},
                    {"local_memory", device.local_memory},
                    {"max_group_size", device.max_group_size}});
  }
  return list;
}

void print(const Json& json) {
  std::cout << json_text(json, 2) << '\n';
}

void say_profile(const std::vector<KernelTime>& profile) {
  say(fmt::format("{:<7} {:<18} {:>9} {:>11} {:>10}", "device", "kernel", "launches", "total ms",
                  "each ms"));
  for (const KernelTime& time : profile) {
    say(fmt::format("{:<7} {:<18} {:>9} {:>11.3f} {:>10.4f}", time.device, time.kernel,
                    time.launches, 1e3 * time.seconds,
                    1e3 * time.seconds / static_cast<double>(time.launches)));
  }
}

std::string system_text() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

// Those that choose a driver or change what it does.
std::vector<std::string> driver_variables() {
  std::vector<std::string> found;
  for (char** variable = environ; *variable; ++variable) {
    for (const char* start :
         {"BEAMCL_", "OCL_ICD_", "OPENCL_", "POCL_", "RUSTICL_", "CL_CONFIG_"}) {
      if (std::string_view(*variable).starts_with(start)) found.emplace_back(*variable);
    }
  }
  return found;
}

Json json_of(const DeviceCheck& check) {
  Json device = json_of(std::vector{check.device})[0];
  device["kernels"] = check.kernels;
  device["right"] = check.is_right();
  for (const CheckOutcome& outcome : check.outcomes) {
    device["checks"].push_back({{"job", outcome.job},
                                {"right", outcome.is_right},
                                {"difference", outcome.difference},
                                {"limit", outcome.limit},
                                {"seconds", outcome.seconds},
                                {"error", outcome.error}});
  }
  return device;
}

void print_check(const DeviceCheck& check) {
  const DeviceInfo& device = check.device;
  std::cout << fmt::format(
      "\ndevice {}: {} ({})\n  driver {} {}\n  {}, {} units, groups of {}, {} local, {} memory, {} "
      "fp64; {} kernels\n",
      device.id, device.name, device.vendor, device.platform, device.driver, device.type,
      device.compute_units, device.max_group_size, size_text(device.local_memory),
      size_text(device.memory), device.fp64 ? "with" : "no", check.kernels);
  for (const CheckOutcome& outcome : check.outcomes) {
    if (outcome.is_right) continue;
    std::cout << fmt::format(
        "  WRONG {}: {}\n", outcome.job,
        outcome.error.empty() ? fmt::format("off by {:.2g}", outcome.difference) : outcome.error);
  }
  std::cout << fmt::format("  {} of {} known answers are right\n",
                           std::ranges::count_if(check.outcomes, &CheckOutcome::is_right),
                           check.outcomes.size());
}

std::string brief(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real ? fmt::format("{:.4g}", *real) : value_text(value);
}

}  // namespace

void print_run(const std::string& plugin, const std::string& output, const RunReport& report,
               bool json) {
  const Result& result = report.result;
  if (!result.profile.empty()) say_profile(result.profile);
  if (!json) {
    for (const auto& [name, value] : result.figures)
      inform(fmt::format("  {:<22} {}", name, brief(value)));
    return;
  }
  Json summary{{"plugin", plugin},
               {"version", version()},
               {"output", output},
               {"interrupted", result.cancelled},
               {"devices", json_of(report.provenance.devices)},
               {"settings", json_of(report.provenance.settings)},
               {"timings", report.seconds},
               {"warnings", report.provenance.warnings->texts()}};
  summary.update(json_of(result.figures));
  for (const KernelTime& time : result.profile) {
    summary["profile"].push_back({{"device", time.device},
                                  {"kernel", time.kernel},
                                  {"launches", time.launches},
                                  {"seconds", time.seconds}});
  }
  print(summary);
}

void print_devices(const std::vector<DeviceInfo>& devices, bool json) {
  if (json) return print({{"devices", json_of(devices)}});
  constexpr const char* row = "{:<5} {:<5} {:<5} {:>10}  {}\n";
  std::cout << fmt::format(row, "id", "type", "fp64", "memory", "name");
  for (const DeviceInfo& device : devices) {
    std::cout << fmt::format(row, device.id, device.type, device.fp64 ? "yes" : "no",
                             size_text(device.memory), device.name + " (" + device.platform + ")");
  }
}

void print_checks(const std::vector<DeviceCheck>& checks, bool json) {
  if (json) {
    Json report{{"version", version()},
                {"system", system_text()},
                {"environment", driver_variables()},
                {"broken_drivers", broken_drivers()}};
    for (const DeviceCheck& check : checks) report["devices"].push_back(json_of(check));
    return print(report);
  }
  std::cout << fmt::format("beamcl {} on {}\n", version(), system_text());
  for (const auto& lines : {driver_variables(), broken_drivers()}) {
    for (const std::string& line : lines) std::cout << line << '\n';
  }
  for (const DeviceCheck& check : checks) print_check(check);
}

void print_simulation(const std::string& output, const Settings& settings) {
  print({{"version", version()}, {"output", output}, {"settings", json_of(settings)}});
}

}  // namespace beamcl::cli
