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

#ifndef _WIN32
/* Works round what would keep a driver from starting. */
void bcl_prepare_drivers(void);

/* Khronos' loader cuts OCL_ICD_FILENAMES at its first colon, which would hide drivers from child
   processes. The first call gives a copy, or NULL; the second puts it back and frees it. */
char* bcl_save_driver_list(void);
void bcl_restore_driver_list(char* saved);
#endif

#endif
