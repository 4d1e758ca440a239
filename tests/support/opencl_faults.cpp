#include "tests/support/opencl_faults.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "beamcl/bcl.h"

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace beamcl::test {
namespace {

constexpr cl_int injected = CL_INVALID_OPERATION;

struct Faults {
  std::mutex mutex;
  bool is_armed = false;
  std::string failed;
  // A place is the innermost few callers.
  std::set<std::array<void*, 7>> places;
  std::atomic<long> live = 0;
  std::atomic<int> failing_builds = 0;
  std::map<cl_device_id, cl_context> contexts;
  std::map<std::string, cl_program> programs;
};

// Null unless a test wants faults.
std::atomic<Faults*> active_faults = nullptr;

bool fails_now(const char* function) {
  Faults* faults = active_faults;
  if (!faults) return false;
  const std::lock_guard lock(faults->mutex);
  if (!faults->is_armed) return false;
  std::array<void*, 7> place{};
  backtrace(place.data(), place.size());
  if (!faults->places.insert(place).second) return false;
  faults->is_armed = false;
  faults->failed = function;
  return true;
}

void count_objects(long change) {
  if (Faults* faults = active_faults) faults->live += change;
}

template <class Make>
auto made_unless_failing(const char* function, cl_int* code, const Make& make) -> decltype(make()) {
  if (fails_now(function)) {
    if (code) *code = injected;
    return nullptr;
  }
  const auto object = make();
  count_objects(object ? 1 : 0);
  return object;
}

template <class Enqueue>
cl_int enqueued_unless_failing(const char* function, const cl_event* event,
                               const Enqueue& enqueue) {
  if (fails_now(function)) return injected;
  const cl_int code = enqueue();
  count_objects(event && code == CL_SUCCESS ? 1 : 0);
  return code;
}

// The store keeps a reference of its own.
template <class Key, class Object, class Make, class Retain>
Object reused(std::map<Key, Object>& store, const Key& key, cl_int* code, const Make& make,
              Retain retain) {
  const std::lock_guard lock(active_faults.load()->mutex);
  if (!store.contains(key)) store[key] = make();
  *code = retain(store[key]);
  return store[key];
}

bool is_built(cl_program program, cl_device_id device) {
  cl_build_status status = CL_BUILD_NONE;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
  return status == CL_BUILD_SUCCESS;
}

}  // namespace

OpenclFaults::OpenclFaults() {
  active_faults = new Faults;
}

OpenclFaults::~OpenclFaults() {
  const Faults* faults = active_faults.exchange(nullptr);
  for (const auto& [source, program] : faults->programs) clReleaseProgram(program);
  for (const auto& [device, context] : faults->contexts) clReleaseContext(context);
  delete faults;
}

void OpenclFaults::arm() {
  active_faults.load()->is_armed = true;
}

void OpenclFaults::fail_builds(int count) {
  active_faults.load()->failing_builds = count;
}

std::string OpenclFaults::disarm() {
  Faults& faults = *active_faults;
  const std::lock_guard lock(faults.mutex);
  faults.is_armed = false;
  return std::exchange(faults.failed, "");
}

long OpenclFaults::live_objects() {
  return active_faults.load()->live;
}

// Each macro defines one function of the API, given its parameters and their names.
#define MAY_FAIL(name, parameters, arguments)            \
  extern "C" cl_int name parameters {                    \
    static const auto real = REAL(name);                 \
    return fails_now(#name) ? injected : real arguments; \
  }
#define MAKES(type, name, parameters, arguments)                             \
  extern "C" type name parameters {                                          \
    static const auto real = REAL(name);                                     \
    return made_unless_failing(#name, code, [&] { return real arguments; }); \
  }
#define ENQUEUES(name, parameters, arguments)                                     \
  extern "C" cl_int name parameters {                                             \
    static const auto real = REAL(name);                                          \
    return enqueued_unless_failing(#name, event, [&] { return real arguments; }); \
  }
#define COUNTS(name, type, change)       \
  extern "C" cl_int name(type object) {  \
    static const auto real = REAL(name); \
    count_objects(change);               \
    return real(object);                 \
  }
// A wait that fails has still ended what it waited for.
#define WAITS(name, parameters, arguments)     \
  extern "C" cl_int name parameters {          \
    static const auto real = REAL(name);       \
    const cl_int code = real arguments;        \
    return fails_now(#name) ? injected : code; \
  }
#define AFTER cl_uint count, const cl_event *earlier, cl_event *event

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
MAKES(cl_mem, clCreateBuffer,
      (cl_context in, cl_mem_flags flags, size_t bytes, void* host, cl_int* code),
      (in, flags, bytes, host, code))
MAKES(cl_command_queue, clCreateCommandQueue,
      (cl_context in, cl_device_id on, cl_command_queue_properties flags, cl_int* code),
      (in, on, flags, code))
MAKES(cl_kernel, clCreateKernel, (cl_program in, const char* name, cl_int* code), (in, name, code))
MAKES(cl_program, clCreateProgramWithBinary,
      (cl_context in, cl_uint count, const cl_device_id* on, const size_t* bytes,
       const unsigned char** binaries, cl_int* status, cl_int* code),
      (in, count, on, bytes, binaries, status, code))
MAY_FAIL(clFlush, (cl_command_queue on), (on))
MAY_FAIL(clGetEventInfo, (cl_event of, cl_event_info what, size_t room, void* to, size_t* used),
         (of, what, room, to, used))
MAY_FAIL(clGetEventProfilingInfo,
         (cl_event of, cl_profiling_info what, size_t room, void* to, size_t* used),
         (of, what, room, to, used))
MAY_FAIL(clGetKernelWorkGroupInfo,
         (cl_kernel of, cl_device_id on, cl_kernel_work_group_info what, size_t room, void* to,
          size_t* used),
         (of, on, what, room, to, used))
WAITS(clFinish, (cl_command_queue on), (on))
WAITS(clWaitForEvents, (cl_uint count, const cl_event* events), (count, events))
ENQUEUES(clEnqueueBarrierWithWaitList, (cl_command_queue on, AFTER), (on, count, earlier, event))
ENQUEUES(clEnqueueMarkerWithWaitList, (cl_command_queue on, AFTER), (on, count, earlier, event))
ENQUEUES(clEnqueueCopyBuffer,
         (cl_command_queue on, cl_mem source, cl_mem target, size_t from, size_t to, size_t bytes,
          AFTER),
         (on, source, target, from, to, bytes, count, earlier, event))
ENQUEUES(clEnqueueFillBuffer,
         (cl_command_queue on, cl_mem target, const void* pattern, size_t width, size_t at,
          size_t bytes, AFTER),
         (on, target, pattern, width, at, bytes, count, earlier, event))
ENQUEUES(clEnqueueReadBuffer,
         (cl_command_queue on, cl_mem source, cl_bool waits, size_t at, size_t bytes, void* target,
          AFTER),
         (on, source, waits, at, bytes, target, count, earlier, event))
ENQUEUES(clEnqueueWriteBuffer,
         (cl_command_queue on, cl_mem target, cl_bool waits, size_t at, size_t bytes,
          const void* source, AFTER),
         (on, target, waits, at, bytes, source, count, earlier, event))
ENQUEUES(clEnqueueNDRangeKernel,
         (cl_command_queue on, cl_kernel kernel, cl_uint axes, const size_t* first,
          const size_t* items, const size_t* group, AFTER),
         (on, kernel, axes, first, items, group, count, earlier, event))
COUNTS(clRetainEvent, cl_event, 1)
COUNTS(clReleaseEvent, cl_event, -1)
COUNTS(clReleaseMemObject, cl_mem, -1)
COUNTS(clReleaseKernel, cl_kernel, -1)
COUNTS(clReleaseProgram, cl_program, -1)
COUNTS(clReleaseCommandQueue, cl_command_queue, -1)
COUNTS(clRetainContext, cl_context, 1)
COUNTS(clReleaseContext, cl_context, -1)

// One failure for each launch is enough.
extern "C" cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  static const auto real = REAL(clSetKernelArg);
  return index == 1 && fails_now("clSetKernelArg") ? injected : real(kernel, index, bytes, value);
}

extern "C" void* clEnqueueMapBuffer(cl_command_queue on, cl_mem buffer, cl_bool waits,
                                    cl_map_flags flags, size_t at, size_t bytes, AFTER,
                                    cl_int* code) {
  static const auto real = REAL(clEnqueueMapBuffer);
  return made_unless_failing("clEnqueueMapBuffer", code, [&] {
    return real(on, buffer, waits, flags, at, bytes, count, earlier, event, code);
  });
}

extern "C" cl_int clEnqueueUnmapMemObject(cl_command_queue on, cl_mem buffer, void* mapped, AFTER) {
  static const auto real = REAL(clEnqueueUnmapMemObject);
  count_objects(-1);
  return real(on, buffer, mapped, count, earlier, event);
}

extern "C" cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                                      const cl_device_id* devices,
                                      void (*notify)(const char*, const void*, size_t, void*),
                                      void* note, cl_int* code) {
  const auto make = [&] {
    return REAL(clCreateContext)(properties, count, devices, notify, note, code);
  };
  if (!active_faults) return make();
  return made_unless_failing("clCreateContext", code, [&] {
    return reused(active_faults.load()->contexts, devices[0], code, make, REAL(clRetainContext));
  });
}

extern "C" cl_program clCreateProgramWithSource(cl_context in, cl_uint count, const char** texts,
                                                const size_t* lengths, cl_int* code) {
  const auto make = [&] {
    return REAL(clCreateProgramWithSource)(in, count, texts, lengths, code);
  };
  if (!active_faults) return make();
  return made_unless_failing("clCreateProgramWithSource", code, [&] {
    return reused(active_faults.load()->programs, std::string(texts[0]), code, make,
                  clRetainProgram);
  });
}

extern "C" cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                                 const char* options, void (*notify)(cl_program, void*),
                                 void* note) {
  if (fails_now("clBuildProgram")) return injected;
  if (active_faults && active_faults.load()->failing_builds-- > 0) return CL_BUILD_PROGRAM_FAILURE;
  if (active_faults && is_built(program, devices[0])) return CL_SUCCESS;
  return REAL(clBuildProgram)(program, count, devices, options, notify, note);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace beamcl::test
