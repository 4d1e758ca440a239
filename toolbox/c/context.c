#include "context.h"

#include <stdlib.h>

#include "failure.h"

typedef struct bcl_owned {
  struct bcl_owned* older;
  bcl_kind kind;
  void* object;
  size_t bytes;
} bcl_owned;

static void release_object(bcl_kind kind, void* object) {
  switch (kind) {
    case BCL_QUEUE:
      clFinish(object);
      clReleaseCommandQueue(object);
      break;
    case BCL_BUFFER:
      clReleaseMemObject(object);
      break;
    case BCL_PROGRAM:
      clReleaseProgram(object);
      break;
    case BCL_KERNEL:
      clReleaseKernel(object);
      break;
  }
}

bcl_status bcl_adopt(bcl_context* context, bcl_kind kind, void* object, size_t bytes) {
  bcl_owned* owned = malloc(sizeof *owned);
  if (!owned) {
    release_object(kind, object);
    return bcl_fail_host_memory();
  }
  *owned = (bcl_owned){context->newest, kind, object, bytes};
  context->newest = owned;
  context->allocated_bytes += bytes;
  return BCL_OK;
}

bcl_status bcl_release(bcl_context* context, void* object) {
  if (!context) return bcl_fail_null(__func__);
  for (bcl_owned** link = &context->newest; *link; link = &(*link)->older) {
    bcl_owned* owned = *link;
    if (owned->object != object) continue;
    *link = owned->older;
    context->allocated_bytes -= owned->bytes;
    release_object(owned->kind, object);
    free(owned);
    return BCL_OK;
  }
  return bcl_fail(BCL_INVALID_ARGUMENT, "bcl_release: the context does not own this object");
}

static bcl_status give_unless_failed(bcl_context* made, bcl_context** context) {
  if (made->identity.failed) {
    bcl_release_context(made);
    return bcl_fail_host_memory();
  }
  *context = made;
  return BCL_OK;
}

bcl_status bcl_create_context(const bcl_device* device, bcl_context** context) {
  if (!device || !context) return bcl_fail_null(__func__);
  *context = NULL;
  cl_platform_id platform = NULL;
  cl_int code =
      clGetDeviceInfo(device->handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  if (code != CL_SUCCESS) return bcl_fail_opencl(code, "query the device");
  char version[1024] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);

  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                              0};
  cl_context handle = clCreateContext(properties, 1, &device->handle, NULL, NULL, &code);
  /* The loader refuses a platform that it did not find itself, as that of beamcl[cpu]. */
  if (code == CL_INVALID_PLATFORM)
    handle = clCreateContext(NULL, 1, &device->handle, NULL, NULL, &code);
  if (code != CL_SUCCESS) return bcl_fail_opencl(code, "create an OpenCL context");
  bcl_context* made = calloc(1, sizeof *made);
  if (!made) {
    clReleaseContext(handle);
    return bcl_fail_host_memory();
  }
  made->handle = handle;
  made->device = device->handle;
  made->max_allocation = device->max_allocation;
  bcl_text_format(&made->identity, "%s\n%s\n%s\n%s\n", device->platform, version, device->name,
                  device->driver);
  return give_unless_failed(made, context);
}

bcl_status bcl_share_context(const bcl_context* other, bcl_context** context) {
  if (!other || !context) return bcl_fail_null(__func__);
  *context = NULL;
  bcl_context* made = calloc(1, sizeof *made);
  if (!made) return bcl_fail_host_memory();
  clRetainContext(other->handle);
  made->handle = other->handle;
  made->device = other->device;
  made->max_allocation = other->max_allocation;
  bcl_text_format(&made->identity, "%s", other->identity.data);
  return give_unless_failed(made, context);
}

void bcl_release_context(bcl_context* context) {
  if (!context) return;
  for (const bcl_owned* owned = context->newest; owned; owned = owned->older) {
    if (owned->kind == BCL_QUEUE) clFinish(owned->object);
  }
  while (context->newest) bcl_release(context, context->newest->object);
  clReleaseContext(context->handle);
  bcl_text_free(&context->identity);
  free(context);
}

cl_context bcl_context_handle(const bcl_context* context) {
  return context ? context->handle : NULL;
}

uint64_t bcl_allocated_bytes(const bcl_context* context) {
  return context ? context->allocated_bytes : 0;
}

size_t bcl_cache_hits(const bcl_context* context) {
  return context ? context->cache_hits : 0;
}

bcl_status bcl_create_queue(bcl_context* context, cl_command_queue_properties properties,
                            cl_command_queue* queue) {
  if (!context || !queue) return bcl_fail_null(__func__);
  cl_int code = CL_SUCCESS;
  *queue = clCreateCommandQueue(context->handle, context->device, properties, &code);
  if (code != CL_SUCCESS) return bcl_fail_opencl(code, "create a queue");
  return bcl_adopt(context, BCL_QUEUE, *queue, 0);
}

bcl_status bcl_create_buffer(bcl_context* context, cl_mem_flags flags, size_t bytes,
                             void* host_memory, cl_mem* buffer) {
  if (!context || !buffer) return bcl_fail_null(__func__);
  *buffer = NULL;
  if (bytes > context->max_allocation) {
    return bcl_fail(BCL_OUT_OF_MEMORY,
                    "a buffer of %zu bytes passes the device's largest allocation, %llu bytes",
                    bytes, (unsigned long long)context->max_allocation);
  }
  cl_int code = CL_SUCCESS;
  *buffer = clCreateBuffer(context->handle, flags, bytes, host_memory, &code);
  if (code != CL_SUCCESS) return bcl_fail_opencl(code, "create a buffer");
  return bcl_adopt(context, BCL_BUFFER, *buffer, bytes);
}

bcl_status bcl_create_kernel(bcl_context* context, cl_program program, const char* name,
                             cl_kernel* kernel) {
  if (!context || !name || !kernel) return bcl_fail_null(__func__);
  cl_int code = CL_SUCCESS;
  *kernel = clCreateKernel(program, name, &code);
  if (code != CL_SUCCESS) {
    return bcl_fail(BCL_OPENCL_ERROR, "cannot create the kernel \"%s\": %s (%d)", name,
                    bcl_error_name(code), code);
  }
  return bcl_adopt(context, BCL_KERNEL, *kernel, 0);
}
