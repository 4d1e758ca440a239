/* The drivers that are installed, and what would keep one from working. */
#ifndef BCL_DRIVERS_H
#define BCL_DRIVERS_H

#include "beamcl/bcl.h"
#include "text.h"

/* As clGetPlatformIDs, with the drivers made ready, and with those that the loader does not know.
   `count` is at most `room`. */
cl_int bcl_start_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count);

/* Appends a line for each installed driver that cannot be loaded, which the loader skips in
   silence. */
void bcl_name_broken_drivers(bcl_text* lines);

/* Whether a driver was loaded before this process was forked. Its threads are then gone. */
bool bcl_has_inherited_driver(void);

#endif
