#include <stdlib.h>

#include "device_list.h"
#include "drivers.h"
#include "failure.h"
#include "system.h"
#include "text.h"

enum { MAX_PLATFORMS = 64, MAX_DEVICES = 256, MAX_NAME = 1024, PLATFORM_NOT_FOUND = -1001 };

static const char* copy_of(const char* string) {
  bcl_text text = {0};
  bcl_text_format(&text, "%s", string);
  return text.data;
}

static const char* device_string(cl_device_id device, cl_device_info what) {
  char value[MAX_NAME] = "";
  clGetDeviceInfo(device, what, sizeof value - 1, value, NULL);
  return copy_of(value);
}

/* A query that the driver refuses reads as zero. */
static uint64_t device_ulong(cl_device_id device, cl_device_info what) {
  cl_ulong value = 0;
  clGetDeviceInfo(device, what, sizeof value, &value, NULL);
  return value;
}

static unsigned device_uint(cl_device_id device, cl_device_info what) {
  cl_uint value = 0;
  clGetDeviceInfo(device, what, sizeof value, &value, NULL);
  return value;
}

/* Drivers add the DEFAULT bit, and simulators claim every type. */
static cl_device_type single_type(cl_device_type bits) {
  if (bits & CL_DEVICE_TYPE_GPU) return CL_DEVICE_TYPE_GPU;
  if (bits & CL_DEVICE_TYPE_CPU) return CL_DEVICE_TYPE_CPU;
  if (bits & CL_DEVICE_TYPE_ACCELERATOR) return CL_DEVICE_TYPE_ACCELERATOR;
  return bits;
}

static bcl_device describe(cl_device_id handle, const char* platform, unsigned platform_index,
                           unsigned device_index) {
  bcl_text id = {0};
  bcl_text_format(&id, "%u.%u", platform_index, device_index);
  bcl_device device = {
      .id = id.data,
      .name = device_string(handle, CL_DEVICE_NAME),
      .vendor = device_string(handle, CL_DEVICE_VENDOR),
      .platform = copy_of(platform),
      .driver = device_string(handle, CL_DRIVER_VERSION),
      .handle = handle,
      .type = single_type(device_ulong(handle, CL_DEVICE_TYPE)),
      .usable = device_uint(handle, CL_DEVICE_AVAILABLE) &&
                device_uint(handle, CL_DEVICE_COMPILER_AVAILABLE),
      .fp64 = device_ulong(handle, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .shares_host_memory = device_uint(handle, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
      .compute_units = device_uint(handle, CL_DEVICE_MAX_COMPUTE_UNITS),
      .memory = device_ulong(handle, CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_allocation = device_ulong(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .local_memory = device_ulong(handle, CL_DEVICE_LOCAL_MEM_SIZE),
  };
  clGetDeviceInfo(handle, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof device.max_group_size,
                  &device.max_group_size, NULL);
  return device;
}

/* A platform that fails adds nothing, so one broken driver does not hide the others. */
static bool add_platform(bcl_device_list* list, cl_platform_id platform, unsigned index) {
  cl_device_id handles[MAX_DEVICES];
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, handles, &count) || count == 0) {
    return true;
  }
  if (count > MAX_DEVICES) count = MAX_DEVICES;
  bcl_device* devices = realloc(list->devices, (list->count + count) * sizeof *devices);
  if (!devices) return false;
  list->devices = devices;

  char name[MAX_NAME] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
  for (cl_uint i = 0; i < count; ++i) {
    const bcl_device device = describe(handles[i], name, index, i);
    list->devices[list->count++] = device;
    if (!(device.id && device.name && device.vendor && device.platform && device.driver)) {
      return false;
    }
  }
  return true;
}

static bcl_status fail_without_devices(cl_uint platforms) {
  bcl_text broken = {0};
  bcl_name_broken_drivers(&broken);
  const bcl_status status = bcl_fail(
      BCL_NO_DRIVER,
      "%s.\n%sInstall the GPU's driver, or one for the CPU: pip install \"beamcl[cpu]\", or "
      "conda's pocl-cpu. On Debian or Ubuntu they are pocl-opencl-icd, nvidia-opencl-icd, "
      "intel-opencl-icd and rocm-opencl-icd.",
      platforms == 0 && broken.size == 0 ? "no OpenCL driver was found"
                                         : "no OpenCL driver offers a device",
      bcl_text_string(&broken));
  bcl_text_free(&broken);
  return status;
}

static bcl_status fill(bcl_device_list* list) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  const cl_int code = bcl_start_platforms(MAX_PLATFORMS, platforms, &count);
  if (code != CL_SUCCESS && code != PLATFORM_NOT_FOUND) {
    return bcl_fail_opencl(code, "list the OpenCL platforms");
  }
  for (cl_uint i = 0; i < count; ++i) {
    if (!add_platform(list, platforms[i], i)) return bcl_fail_host_memory();
  }
  return list->count > 0 ? BCL_OK : fail_without_devices(count);
}

bcl_status bcl_discover(bcl_device_list** list) {
  if (!list) return bcl_fail_null(__func__);
  *list = NULL;
  if (bcl_has_inherited_driver()) {
    return bcl_fail(BCL_OPENCL_ERROR,
                    "this process was forked after OpenCL had started, and drivers hang there");
  }
  *list = calloc(1, sizeof **list);
  if (!*list) return bcl_fail_host_memory();
  bcl_lock_discovery();
  const bcl_status status = fill(*list);
  bcl_unlock_discovery();
  if (status != BCL_OK) {
    bcl_free_devices(*list);
    *list = NULL;
  }
  return status;
}

size_t bcl_device_count(const bcl_device_list* list) {
  return list ? list->count : 0;
}

const bcl_device* bcl_device_at(const bcl_device_list* list, size_t index) {
  return index < bcl_device_count(list) ? &list->devices[index] : NULL;
}

void bcl_free_devices(bcl_device_list* list) {
  if (!list) return;
  for (size_t i = 0; i < list->count; ++i) {
    const bcl_device* device = &list->devices[i];
    free((void*)device->id);
    free((void*)device->name);
    free((void*)device->vendor);
    free((void*)device->platform);
    free((void*)device->driver);
  }
  free(list->devices);
  free(list);
}

const char* bcl_type_name(cl_device_type type) {
  switch (single_type(type)) {
    case CL_DEVICE_TYPE_GPU:
      return "gpu";
    case CL_DEVICE_TYPE_CPU:
      return "cpu";
    case CL_DEVICE_TYPE_ACCELERATOR:
      return "acc";
    default:
      return "other";
  }
}
