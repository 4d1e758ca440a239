#include "apps/check_devices.hpp"

#include "apps/terminal.hpp"
#include "base/parallel.hpp"
#include "device/device_choice.hpp"
#include "ops/fft/fft_check.hpp"
#include "ops/fft/fft_libraries.hpp"
#include "plugin/driver_check.hpp"

namespace beamcl::cli {
namespace {

CheckOutcome outcome_of(std::string job, const std::function<Comparison()>& compare) {
  CheckOutcome outcome{std::move(job)};
  Stopwatch watch;
  try {
    const Comparison found = compare();
    outcome.is_right = found.is_right();
    outcome.difference = found.difference;
    outcome.limit = found.limit;
  } catch (const Error& error) {
    outcome.difference = NAN;
    outcome.error = error.what();
  }
  outcome.seconds = watch.lap();
  say(fmt::format("  {:<28} {:<6} {:8.1e} {:6.1f} s  {}", outcome.job,
                  outcome.is_right ? "right" : "WRONG", outcome.difference, outcome.seconds,
                  outcome.error));
  return outcome;
}

void check_fft_libraries(Device& device, std::vector<CheckOutcome>& outcomes) {
  const std::vector<std::pair<FftLibrary, FftLayout>> plans{{FftLibrary::vkfft, {{64, 64}, 3}},
                                                            {FftLibrary::vkfft, {{257}, 257}},
                                                            {FftLibrary::plain, {{34, 12}, 3}}};
  for (const auto& plan : plans) {
    const FftLibrary library = plan.first;
    const FftLayout& layout = plan.second;
    if (!is_built_with(library)) continue;
    const char* name = fft_library_names.at(static_cast<std::size_t>(library));
    outcomes.push_back(outcome_of(fmt::format("fft {}_{}", name, layout.shape[0]), [&] {
      const Buffer room = device.allocate(layout.bytes());
      return Comparison{fft_error(device, *plan_unchecked(device, layout, library), layout, room),
                        most_fft_error};
    }));
  }
}

}  // namespace

bool DeviceCheck::is_right() const {
  return std::ranges::all_of(outcomes, &CheckOutcome::is_right);
}

DeviceCheck check_device(const DeviceInfo& device, const std::vector<std::string>& only) {
  for (const std::string& name : only) find_definition(name);
  DeviceCheck check{device};
  say(fmt::format("checking device {}: {}", device.id, device.name));
  Devices opened;
  try {
    opened = open_devices({.device = device.id});
  } catch (const DeviceError& error) {
    check.outcomes.push_back({.job = "open", .difference = NAN, .error = error.what()});
    return check;
  }
  check.kernels = kernel_form_names.at(static_cast<std::size_t>(opened[0]->form()));
  for (const std::string& name : only.empty() ? plugin_names() : only) {
    const Definition& definition = find_definition(name);
    if (!definition.known_jobs.for_every_kernel) continue;
    for (KnownJob& job : definition.known_jobs.for_every_kernel()) {
      check.outcomes.push_back(outcome_of(
          name + " " + job.name, [&] { return compare_with_gold(definition, job, *opened[0]); }));
    }
    if (name == "fft") check_fft_libraries(*opened[0], check.outcomes);
  }
  return check;
}

}  // namespace beamcl::cli
