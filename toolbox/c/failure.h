/* Setting the message behind bcl_last_error(). Each function returns the status to pass on. */
#ifndef BCL_FAILURE_H
#define BCL_FAILURE_H

#include "beamcl/bcl.h"

bcl_status bcl_fail(bcl_status status, const char* format, ...);
bcl_status bcl_fail_opencl(cl_int code, const char* action);
bcl_status bcl_fail_host_memory(void);
bcl_status bcl_fail_null(const char* function);

#endif
