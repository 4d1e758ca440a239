/* The beamcl C toolbox: OpenCL devices, contexts, builds and errors.
 *
 * Nothing here prints or exits. A call that fails returns a status other than BCL_OK and leaves
 * its message in bcl_last_error(). Use each context from one thread at a time. */
#ifndef BEAMCL_BCL_H
#define BEAMCL_BCL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef enum bcl_status {
  BCL_OK = 0,
  BCL_INVALID_ARGUMENT = 1,
  BCL_NO_DRIVER = 2,
  BCL_NO_DEVICE = 3,
  BCL_BUILD_FAILED = 4,
  BCL_FILE_ERROR = 5,
  BCL_OUT_OF_MEMORY = 6,
  BCL_OPENCL_ERROR = 7
} bcl_status;

/* The message of this thread's latest failure. */
const char* bcl_last_error(void);

/* "CL_INVALID_BUILD_OPTIONS" for -43, and so on. Never NULL. */
const char* bcl_error_name(cl_int code);

/* Frees a report or a build log. */
void bcl_free_text(char* text);

/* Discovery */

/* Owned by its list. Later versions may add members at the end. */
typedef struct bcl_device {
  const char* id; /* "PLATFORM.DEVICE", such as "0.1" */
  const char* name;
  const char* vendor;
  const char* platform;
  const char* driver;
  cl_device_id handle;
  cl_device_type type; /* CL_DEVICE_TYPE_GPU, _CPU or _ACCELERATOR */
  bool usable;         /* available, and with a compiler */
  bool fp64;
  bool shares_host_memory;
  unsigned compute_units;
  size_t max_group_size;
  uint64_t memory;
  uint64_t max_allocation;
  uint64_t local_memory;
} bcl_device;

typedef struct bcl_device_list bcl_device_list;

/* Lists the devices of all platforms. BCL_NO_DRIVER, and what to install, if there is none. */
bcl_status bcl_discover(bcl_device_list** list);
size_t bcl_device_count(const bcl_device_list* list);
/* NULL past the end. */
const bcl_device* bcl_device_at(const bcl_device_list* list, size_t index);
void bcl_free_devices(bcl_device_list* list);

/* "gpu", "cpu", "acc" or "other". */
const char* bcl_type_name(cl_device_type type);

/* Selection */

/* A member left zero asks for nothing. */
typedef struct bcl_criteria {
  cl_device_type type;
  bool fp64;
  const char* name; /* part of the device's, vendor's or platform's name, in any letter case */
  uint64_t min_memory;
  const char* id;
} bcl_criteria;

/* Tries `choices` in order; with none, any device will do. Among the devices that meet a choice,
 * the first with memory of its own wins, else the first. `report`, unless NULL, receives a line
 * for each other device that says why it was passed over, on failure too. */
bcl_status bcl_select(const bcl_device_list* list, const bcl_criteria* choices, size_t choice_count,
                      const bcl_device** chosen, char** report);

/* A GPU with fp64, else a CPU. */
bcl_status bcl_select_fp64_gpu_or_cpu(const bcl_device_list* list, const bcl_device** chosen,
                                      char** report);

/* Contexts. A context owns every queue, buffer, program and kernel made through it. */

typedef struct bcl_context bcl_context;

/* The device's list may be freed afterwards. */
bcl_status bcl_create_context(const bcl_device* device, bcl_context** context);
/* Another on the same cl_context, which saves the driver's time and memory for a new one. It owns
 * only its own objects, and may serve another thread or outlive `other`. */
bcl_status bcl_share_context(const bcl_context* other, bcl_context** context);
cl_context bcl_context_handle(const bcl_context* context);

bcl_status bcl_create_queue(bcl_context* context, cl_command_queue_properties properties,
                            cl_command_queue* queue);
bcl_status bcl_create_buffer(bcl_context* context, cl_mem_flags flags, size_t bytes,
                             void* host_memory, cl_mem* buffer);
bcl_status bcl_create_kernel(bcl_context* context, cl_program program, const char* name,
                             cl_kernel* kernel);

/* The bytes in the context's live buffers. */
uint64_t bcl_allocated_bytes(const bcl_context* context);

/* Releases one queue, buffer, program or kernel early. */
bcl_status bcl_release(bcl_context* context, void* object);

/* Waits for the queues, then releases everything. NULL is allowed. */
void bcl_release_context(bcl_context* context);

/* Builds */

typedef struct bcl_source {
  const char* name; /* the name in the build log */
  const char* text; /* NULL reads the file `name` */
} bcl_source;

/* Compiles the sources as one program, or loads it from the binary cache. #include looks beside
 * the including file, then in the -I folders of `options`, which may be NULL. `log`, unless NULL,
 * receives the compiler's log. A failed build leaves the context usable.
 *
 * The cache is $BEAMCL_CACHE_DIR (empty turns it off), else beamcl in the user's cache folder. */
bcl_status bcl_build(bcl_context* context, const bcl_source* sources, size_t source_count,
                     const char* options, cl_program* program, char** log);

/* How many of the context's builds came from the binary cache. */
size_t bcl_cache_hits(const bcl_context* context);

#ifdef __cplusplus
}
#endif

#endif
