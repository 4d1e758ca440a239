#include "device/quirks.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>

#include "beamcl/error.hpp"

extern "C" {
#include "c/drivers.h"
}

namespace beamcl {
namespace {

std::atomic<pid_t> opencl_process = 0;
std::mutex marks_mutex;
// Never destroyed: a device may outlive this file's statics.
std::set<int>& marks_in_use = *new std::set<int>;

[[noreturn]] void refuse_forked_process() {
  throw StateError(
      "this process was forked after OpenCL had started, in beamcl or in another library such as "
      "pyFAI, and drivers hang there; start workers with spawn, as in "
      "multiprocessing.get_context(\"spawn\")");
}

}  // namespace

void note_opencl_started() {
  if (bcl_has_inherited_driver()) refuse_forked_process();
  opencl_process = getpid();
}

bool forked_since_opencl_started() {
  return opencl_process != 0 && opencl_process != getpid();
}

void require_unforked() {
  if (forked_since_opencl_started()) refuse_forked_process();
}

bool compiles_wide_vectors(const DeviceInfo& device) {
  return device.platform != "rusticl";
}

std::string driver_macros(const DeviceInfo& device) {
  return device.platform == "rusticl" ? "#define FOR_RUSTICL\n" : "";
}

std::optional<std::size_t> loop_limit(const DeviceInfo& device) {
  const bool is_limited = device.platform == "rusticl" && device.name.starts_with("llvmpipe") &&
                          std::strtol(device.driver.c_str(), nullptr, 10) < 25;
  return is_limited ? std::optional<std::size_t>(65535) : std::nullopt;
}

std::string compiler_settings() {
  const char* method = std::getenv("POCL_WORK_GROUP_METHOD");
  return method ? method : "";
}

bool understates_group_sizes(const DeviceInfo& device) {
  return device.platform == "NVIDIA CUDA";
}

std::uint64_t usable_local_memory(const DeviceInfo& device) {
  const std::uint64_t kept = device.platform == "NVIDIA CUDA" ? 0 : 256;
  return device.local_memory - std::min(device.local_memory, kept);
}

bool has_close_native_sine(const DeviceInfo& device) {
  return device.platform == "NVIDIA CUDA";
}

cl_mem create_buffer_on_host(cl_context context, cl_device_id device, std::size_t bytes,
                             cl_int& code) {
  // From the extension cl_nv_create_buffer.
  using Create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield located_on_host = 1;
  cl_platform_id platform = nullptr;
  code = clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  if (code != CL_SUCCESS) return nullptr;
  const auto create = reinterpret_cast<Create>(
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV"));
  return create ? create(context, CL_MEM_READ_WRITE, located_on_host, bytes, nullptr, &code)
                : clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &code);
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
