/* PoCL's faults that its own environment variables cure. */
#ifndef BCL_POCL_H
#define BCL_POCL_H

#include "beamcl/bcl.h"

/* Before any driver starts. PoCL offers no device if it cannot make its cache, and builds nothing
   if that is full. */
void bcl_find_room_for_pocl(void);

/* Before the platform compiles anything. */
void bcl_choose_pocl_method(cl_platform_id platform);

#endif
