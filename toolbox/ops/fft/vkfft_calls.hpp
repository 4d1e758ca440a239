// When a plan fails, VkFFT forgets some of its OpenCL objects and memory, and keeps the
// compiler's log to itself. So fft_vkfft.cpp leads those calls here.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "beamcl/bcl.h"

namespace beamcl {

// Watches this thread's calls while it lives.
class VkfftCalls {
 public:
  VkfftCalls() { current = this; }
  VkfftCalls(const VkfftCalls&) = delete;
  VkfftCalls& operator=(const VkfftCalls&) = delete;
  ~VkfftCalls() { current = nullptr; }

  template <class Handle, class Release>
  static Handle made(Handle object, Release release) {
    if (current && object) current->live_[object] = [=] { release(object); };
    return object;
  }

  template <class Handle>
  static Handle gone(Handle object) {
    if (current) current->live_.erase(object);
    return object;
  }

  static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices) {
    const cl_int code = clBuildProgram(program, count, devices, nullptr, nullptr, nullptr);
    if (code == CL_SUCCESS || !current) return code;
    std::size_t size = 0;
    clGetProgramBuildInfo(program, *devices, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, *devices, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    current->build_log_ = log.substr(0, std::min<std::size_t>(log.find('\0'), 500));
    return code;
  }

  void release_leftovers() {
    for (const auto& [object, release] : live_) release();
    live_.clear();
  }
  // Its start, if a build failed.
  const std::string& build_log() const { return build_log_; }

 private:
  static inline thread_local VkfftCalls* current = nullptr;

  std::map<const void*, std::function<void()>> live_;
  std::string build_log_;
};

}  // namespace beamcl
