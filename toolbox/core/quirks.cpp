#include "quirks.hpp"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <set>

#include "beamcl/error.hpp"

namespace beamcl {
namespace {

std::atomic<pid_t> opencl_process = 0;
std::mutex marks_mutex;
// Never destroyed: a device may outlive this file's statics.
std::set<int>& marks_in_use = *new std::set<int>;

}  // namespace

void note_opencl_started() {
  require_unforked();
  opencl_process = getpid();
}

bool forked_since_opencl_started() {
  return opencl_process != 0 && opencl_process != getpid();
}

void require_unforked() {
  if (!forked_since_opencl_started()) return;
  throw StateError(
      "this process was forked after OpenCL had started, and drivers hang there; start workers "
      "with spawn, as in multiprocessing.get_context(\"spawn\")");
}

bool understates_group_sizes(const DeviceInfo& device) {
  return device.platform == "NVIDIA CUDA";
}

bool has_close_native_sine(const DeviceInfo& device) {
  return device.platform == "NVIDIA CUDA";
}

SourceMark::SourceMark(const DeviceInfo& device) {
  if (device.platform != "Portable Computing Language") return;
  const std::lock_guard lock(marks_mutex);
  number_ = 0;
  while (!marks_in_use.insert(number_).second) ++number_;
}

SourceMark::~SourceMark() {
  const std::lock_guard lock(marks_mutex);
  marks_in_use.erase(number_);
}

std::string SourceMark::text() const {
  return number_ < 0 ? "" : "typedef int Context" + std::to_string(number_) + ";\n";
}

}  // namespace beamcl
