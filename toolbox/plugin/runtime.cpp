#include "plugin/runtime.hpp"

#include <iomanip>
#include <sstream>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "device/device_choice.hpp"

namespace beamcl {
namespace {

template <class T>
decltype(auto) quoted_if_text(T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return (value);
  } else {
    return std::quoted(value);
  }
}

}  // namespace

Runtime::Runtime(const InitOptions& options, Communicator processes, Start start)
    : processes_(std::move(processes)),
      log_{options.log},
      is_gold_(requested_device(options) == "reference"),
      opening_(std::async(start == Start::now ? std::launch::deferred : std::launch::async,
                          open_devices, options, processes_.place())) {
  if (start == Start::now) devices();
}

Runtime::Runtime(Devices devices)
    : is_gold_(devices.empty()),
      opening_(std::async(std::launch::deferred,
                          [open = std::move(devices)]() mutable { return std::move(open); })) {}

const Devices& Runtime::devices() const {
  if (!devices_) {
    Stopwatch watch;
    devices_ = &opening_.get();
    seconds_waited_ = watch.lap();
  }
  return *devices_;
}

std::vector<DeviceInfo> Runtime::devices_of_all_processes() const {
  const auto members = [](auto& info) {
    return std::tie(info.id, info.name, info.type, info.vendor, info.platform, info.driver,
                    info.fp64, info.compute_units, info.max_group_size, info.memory,
                    info.max_allocation, info.local_memory);
  };
  std::ostringstream text;
  for (const DeviceInfo& info : infos_of(devices()))
    std::apply([&](const auto&... each) { ((text << quoted_if_text(each) << ' '), ...); },
               members(info));
  std::vector<DeviceInfo> all;
  for (const Array& bytes : processes_.all_gather(bytes_of(text.str()))) {
    for (std::istringstream words(text_of(bytes)); !(words >> std::ws).eof() && words;) {
      std::apply([&](auto&... each) { ((words >> quoted_if_text(each)), ...); },
                 members(all.emplace_back()));
    }
  }
  return all;
}

}  // namespace beamcl
