#include "device/device_choice.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "base/text.hpp"
#include "device/verdicts.hpp"

extern "C" {
#include "c/drivers.h"
}

namespace beamcl {
namespace {

thread_local std::function<void(DeviceInfo&)> adjust_limits;

DeviceInfo describe(const bcl_device& device) {
  return {device.id,     device.name,           bcl_type_name(device.type),
          device.vendor, device.platform,       device.driver,
          device.fp64,   device.compute_units,  device.max_group_size,
          device.memory, device.max_allocation, device.local_memory};
}

class Discovery {
 public:
  Discovery() {
    note_opencl_started();
    check(bcl_discover(&list_));
    for (std::size_t i = 0; i < bcl_device_count(list_); ++i)
      all.push_back(bcl_device_at(list_, i));
  }
  Discovery(const Discovery&) = delete;
  Discovery& operator=(const Discovery&) = delete;
  ~Discovery() { bcl_free_devices(list_); }

  // Null if none fits. `report` gets the reasons, on one line.
  const bcl_device* select(const std::vector<bcl_criteria>& choices, std::string& report) const {
    const bcl_device* chosen = nullptr;
    char* lines = nullptr;
    bcl_select(list_, choices.data(), choices.size(), &chosen, &lines);
    report = joined(split(lines ? lines : "", "\n"), "; ");
    bcl_free_text(lines);
    return chosen;
  }

  const bcl_device* require(const bcl_criteria& wanted, const std::string& request) const {
    std::string report;
    const bcl_device* chosen = select({wanted}, report);
    if (chosen) return chosen;
    for (const std::string& line : broken_drivers()) report += "; " + line;
    fail<DeviceError>("no device fits \"{}\": {}", request, report);
  }

  std::vector<const bcl_device*> all;

 private:
  bcl_device_list* list_ = nullptr;
};

const bcl_device* choose_automatically(const Discovery& found, const Log& log) {
  std::string report;
  const bcl_device* chosen = found.select({{.type = CL_DEVICE_TYPE_GPU},
                                           {.type = CL_DEVICE_TYPE_ACCELERATOR},
                                           {.type = CL_DEVICE_TYPE_CPU}},
                                          report);
  if (!chosen) fail<DeviceError>("no OpenCL device is usable: {}", report);
  if (chosen->type == CL_DEVICE_TYPE_CPU) {
    for (const std::string& line : broken_drivers()) log.info("{}", line);
    log.info("no OpenCL driver offers a usable GPU, so the CPU does the work");
  }
  return chosen;
}

std::vector<const bcl_device*> choose_all_gpus(const Discovery& found) {
  found.require({.type = CL_DEVICE_TYPE_GPU}, "all-gpus");
  std::vector<const bcl_device*> gpus;
  for (const bcl_device* device : found.all) {
    if (device->type == CL_DEVICE_TYPE_GPU && device->usable) gpus.push_back(device);
  }
  return gpus;
}

// The processes on one machine share out the devices like the chosen one.
const bcl_device* own_among_like(const Discovery& found, const bcl_device* chosen,
                                 const ProcessPlace& place) {
  std::vector<const bcl_device*> like{chosen};
  for (const bcl_device* other : found.all) {
    if (other != chosen && other->usable && other->type == chosen->type &&
        std::string_view(other->platform) == chosen->platform)
      like.push_back(other);
  }
  return like[place.local_index % like.size()];
}

std::vector<const bcl_device*> own_share(const std::vector<const bcl_device*>& all,
                                         const ProcessPlace& place) {
  std::vector<const bcl_device*> own;
  for (std::size_t i = place.local_index % all.size(); i < all.size(); i += place.local_count)
    own.push_back(all[i]);
  return own;
}

std::shared_ptr<const bcl_context> new_context(const bcl_device& device) {
  bcl_context* made = nullptr;
  check(bcl_create_context(&device, &made));
  return {made, bcl_release_context};
}

// A GPU's driver takes tenths of a second and hundreds of MB for each context.
std::shared_ptr<const bcl_context> live_or_new_context(const bcl_device& device) {
  static std::mutex mutex;
  static std::map<cl_device_id, std::weak_ptr<const bcl_context>> live;
  const std::lock_guard lock(mutex);
  auto context = live[device.handle].lock();
  if (!context) live[device.handle] = context = new_context(device);
  return context;
}

bool is_id(const std::string& text) {
  const std::size_t dot = text.find('.');
  return text.find_first_not_of("0123456789.") == std::string::npos && dot == text.rfind('.') &&
         dot > 0 && dot < text.size() - 1;
}

}  // namespace

std::vector<std::string> broken_drivers() {
  bcl_text text{};
  bcl_name_broken_drivers(&text);
  const std::string lines = bcl_text_string(&text);
  bcl_text_free(&text);
  return split(lines, "\n");
}

std::string requested_device(const InitOptions& options) {
  const char* variable = std::getenv("BEAMCL_DEVICE");
  const std::string request = options.device.empty() && variable ? variable : options.device;
  const std::string tidy = joined(split(lower_case(request), ", "), ",");
  return tidy.empty() ? "auto" : tidy;
}

std::vector<DeviceInfo> list_devices() {
  const Discovery found;
  std::vector<DeviceInfo> devices(found.all.size());
  std::transform(found.all.begin(), found.all.end(), devices.begin(),
                 [](const bcl_device* device) { return describe(*device); });
  return devices;
}

Devices open_devices(const InitOptions& options, const ProcessPlace& place) {
  static const std::map<std::string, cl_device_type> types{{"gpu", CL_DEVICE_TYPE_GPU},
                                                           {"cpu", CL_DEVICE_TYPE_CPU},
                                                           {"acc", CL_DEVICE_TYPE_ACCELERATOR}};
  const std::string request = requested_device(options);
  if (request == "reference") return {};
  const std::vector<std::string> ids = split(request, ",");
  if (request != "auto" && request != "all-gpus" && !types.contains(request) &&
      !std::all_of(ids.begin(), ids.end(), is_id)) {
    fail<UsageError>(
        "unknown device \"{}\"; expected auto, gpu, cpu, acc, all-gpus, reference, or ids such as "
        "0.0,0.1 (see `beamcl devices`)",
        request);
  }

  const Log log{options.log};
  const Discovery found;
  std::vector<const bcl_device*> chosen;
  if (request == "auto") {
    chosen = {own_among_like(found, choose_automatically(found, log), place)};
  } else if (request == "all-gpus") {
    chosen = own_share(choose_all_gpus(found), place);
  } else if (types.contains(request)) {
    chosen = {own_among_like(found, found.require({.type = types.at(request)}, request), place)};
  } else {
    for (const std::string& id : ids) chosen.push_back(found.require({.id = id.c_str()}, id));
  }

  Devices devices;
  for (const bcl_device* device : chosen) {
    DeviceInfo info = describe(*device);
    if (options.device_memory > 0) info.memory = std::min(info.memory, options.device_memory);
    if (adjust_limits) adjust_limits(info);
    log.info("device {}: {}", info.id, info.name);
    if (const auto limit = loop_limit(info)) {
      log.warn(
          "{} cuts off loops after {} steps, so a very large job may come out wrong; use Mesa 25 "
          "or PoCL, or check with --verify",
          driver_text(info), *limit);
    }
    const bool is_repeated = std::ranges::any_of(
        devices, [&](const auto& earlier) { return earlier->handle() == device->handle; });
    auto base =
        info.type == "cpu" || is_repeated ? new_context(*device) : live_or_new_context(*device);
    devices.push_back(std::make_unique<Device>(*device, info, std::move(base), options.profile));
  }
  return devices;
}

ScopedDeviceLimits::ScopedDeviceLimits(std::function<void(DeviceInfo&)> adjust)
    : outer_(std::exchange(adjust_limits, std::move(adjust))) {}

ScopedDeviceLimits::~ScopedDeviceLimits() {
  adjust_limits = std::move(outer_);
}

}  // namespace beamcl
