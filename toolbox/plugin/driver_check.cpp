#include "plugin/driver_check.hpp"

#include <fmt/ranges.h>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "device/verdicts.hpp"

namespace beamcl {
namespace {

// A wrong kernel is off by far more than rounding, and a right driver must never be refused.
constexpr double tolerance_margin = 10;
constexpr double least_tolerance = 1e-5;

Result result_of(const Definition& definition, const Settings& settings, const Arrays& inputs,
                 const Runtime& runtime) {
  PluginCache cache;
  const auto computation = definition.configure(runtime, settings, {inputs}, cache);
  return computation->execute(data_among(definition, {inputs}),
                              {[](const Progress&) { return true; }});
}

// The programs say which kernels there are. Where configuring built none, the data's form stands
// in.
std::string subject_of(const Definition& definition, Device& device, const Data& inputs) {
  const std::set<std::size_t> programs = device.take_new_programs();
  std::string subject =
      fmt::format("{} {} {}", definition.name, static_cast<int>(device.form()), programs);
  if (!programs.empty()) return subject;
  const Data data = data_among(definition, inputs);
  for (const auto& [name, array] : data.arrays) {
    subject += fmt::format(" {} {}", dtype_name(array.dtype()),
                           array.shape().size() < 2 ? 0 : array.shape().back());
  }
  for (const auto& [name, stack] : data.stacks)
    subject += fmt::format(" {} {}", dtype_name(stack.runs[0]->dtype()), stack.runs[0]->shape()[1]);
  return subject;
}

// Nothing if these settings allow no small job, or if the device has no room for it just now.
std::optional<bool> gets_jobs_right(const Definition& definition, Device& device,
                                    const Settings& settings, const Data& inputs) {
  device.finish();
  try {
    for (KnownJob& job : definition.known_jobs.like(settings, inputs)) {
      if (!compare_with_gold(definition, job, device).is_right()) return false;
    }
    return true;
  } catch (const DeviceMemoryError&) {
    return std::nullopt;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Comparison compare_with_gold(const Definition& definition, KnownJob& job, const Device& device) {
  Settings settings = resolve(definition.fields, job.settings);
  if (definition.complete_settings) definition.complete_settings(settings);
  if (!job.answer) job.answer = result_of(definition, settings, job.inputs, Runtime(Devices()));
  Devices twin;
  twin.push_back(device.twin());
  try {
    const Result result = result_of(definition, settings, job.inputs, Runtime(std::move(twin)));
    const double tolerance = definition.verification.tolerance_for(settings, result);
    return {definition.verification.difference(result, *job.answer),
            tolerance_margin * std::max({tolerance, job.tolerance, least_tolerance})};
  } catch (const NumericalError&) {
    return {HUGE_VAL, 0};
  }
}

bool drivers_are_right(const Definition& definition, const Runtime& runtime,
                       const Settings& settings, const Data& inputs) {
  if (!definition.known_jobs.like) return true;
  bool are_right = true;
  for (const auto& device : runtime.devices()) {
    if (is_right_about(*device, subject_of(definition, *device, inputs),
                       [&] { return gets_jobs_right(definition, *device, settings, inputs); }))
      continue;
    if (!device->take_simpler_form()) refuse_driver(device->info(), definition.name);
    runtime.log().warn("{} gets a built-in test of {} wrong, so slower kernels are tried",
                       driver_text(device->info()), definition.name);
    are_right = false;
  }
  return are_right;
}

}  // namespace beamcl
