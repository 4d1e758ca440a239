#include "device/profiler.hpp"

#include <algorithm>
#include <utility>

namespace beamcl {
namespace {

double nanoseconds_between(const Event& first, cl_profiling_info edge, const Event& last) {
  cl_event awaited = last.get();
  check(clWaitForEvents(1, &awaited), "wait for the device");
  cl_ulong start = 0;
  cl_ulong end = 0;
  check(clGetEventProfilingInfo(first.get(), edge, sizeof start, &start, nullptr), "read a timer");
  check(clGetEventProfilingInfo(awaited, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr),
        "read a timer");
  return static_cast<double>(std::max(start, end) - start);
}

}  // namespace

void Profiler::record(const std::string& name, Event event, Event before) {
  constexpr std::size_t most_pending = 4096;
  pending_.push_back({name, std::move(event), std::move(before)});
  if (pending_.size() >= most_pending) collect();
}

void Profiler::collect() {
  for (const auto& [name, event, before] : std::exchange(pending_, {})) {
    KernelTime& total = totals_[name];
    total.kernel = name;
    ++total.launches;
    total.seconds +=
        1e-9 * (before ? nanoseconds_between(before, CL_PROFILING_COMMAND_END, event)
                       : nanoseconds_between(event, CL_PROFILING_COMMAND_START, event));
  }
}

std::vector<KernelTime> Profiler::take() {
  collect();
  std::vector<KernelTime> times;
  for (const auto& [name, total] : std::exchange(totals_, {})) times.push_back(total);
  std::sort(times.begin(), times.end(), [](auto& a, auto& b) { return a.seconds > b.seconds; });
  return times;
}

}  // namespace beamcl
