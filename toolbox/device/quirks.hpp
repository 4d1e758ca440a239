// Faults of drivers, and what beamcl does about them.
#pragma once

#include <optional>

#include "beamcl/bcl.h"
#include "beamcl/devices.hpp"

namespace beamcl {

// Drivers' threads do not survive a fork, so their calls hang in the child.
void note_opencl_started();
bool forked_since_opencl_started();
void require_unforked();

// Rusticl 25 takes more than five minutes to compile one of the kernels with sixteen lanes.
bool compiles_wide_vectors(const DeviceInfo& device);

// Macros for the kernels' own ways round a driver's faults. Other drivers get none.
std::string driver_macros(const DeviceInfo& device);

// Rusticl 22 on a CPU ends a work-item's loops, without a word, once they have gone round this many
// times in all. No small job shows it. Rusticl 25 has no such limit.
std::optional<std::size_t> loop_limit(const DeviceInfo& device);

// The environment's part in what a driver makes of a source.
std::string compiler_settings();

// NVIDIA's driver gives 256 as the largest group of any kernel, even of one compiled for more.
bool understates_group_sizes(const DeviceInfo& device);

// Drivers may keep a little local memory for themselves. NVIDIA's does not count that in its limit.
std::uint64_t usable_local_memory(const DeviceInfo& device);

// OpenCL gives native_sin and native_cos no bound. NVIDIA documents 4e-7 within half a turn of 0.
bool has_close_native_sine(const DeviceInfo& device);

// NVIDIA's driver backs CL_MEM_ALLOC_HOST_PTR with as much device memory. Its own call does not.
cl_mem create_buffer_on_host(cl_context context, cl_device_id device, std::size_t bytes,
                             cl_int& code);

// PoCL counts the users of loaded kernels by the hash of their source, and aborts when two queues
// run one kernel with different grids at once. So each live PoCL context marks its sources with a
// number of its own: the lowest free one, which keeps the caches useful.
class SourceMark {
 public:
  explicit SourceMark(const DeviceInfo& device);
  SourceMark(const SourceMark&) = delete;
  SourceMark& operator=(const SourceMark&) = delete;
  ~SourceMark();

  // OpenCL C without effect; empty for other drivers.
  std::string text() const;

 private:
  int number_ = -1;
};

}  // namespace beamcl
