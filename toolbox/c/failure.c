#include "failure.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[4096];

const char* bcl_last_error(void) {
  return last_error;
}

bcl_status bcl_fail(bcl_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(last_error, sizeof last_error, format, arguments);
  va_end(arguments);
  return status;
}

bcl_status bcl_fail_opencl(cl_int code, const char* action) {
  const bool memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  return bcl_fail(memory ? BCL_OUT_OF_MEMORY : BCL_OPENCL_ERROR, "cannot %s: %s (%d)", action,
                  bcl_error_name(code), code);
}

bcl_status bcl_fail_host_memory(void) {
  return bcl_fail(BCL_OUT_OF_MEMORY, "out of host memory");
}

bcl_status bcl_fail_null(const char* function) {
  return bcl_fail(BCL_INVALID_ARGUMENT, "%s: a required argument is NULL", function);
}
