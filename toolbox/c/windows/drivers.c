/* Windows keeps its drivers in the registry, which only the loader reads, and has no fork. */
#include "drivers.h"

cl_int bcl_start_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const cl_int code = clGetPlatformIDs(room, platforms, count);
  if (code != CL_SUCCESS) *count = 0;
  if (*count > room) *count = room;
  return code;
}

void bcl_name_broken_drivers(bcl_text* lines) {
  (void)lines;
}

bool bcl_has_inherited_driver(void) {
  return false;
}
