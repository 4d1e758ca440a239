/* Where the drivers' libraries are named. */
#ifndef BCL_INSTALLED_H
#define BCL_INSTALLED_H

#include "text.h"

/* `origin` is the .icd file or the variable that names the library. */
typedef void bcl_driver_visitor(const char* library, const char* origin, void* data);

/* The drivers that the OpenCL loader is told of. */
void bcl_visit_installed_drivers(bcl_driver_visitor* visit, void* data);
/* Only those in OCL_ICD_FILENAMES. */
void bcl_visit_listed_drivers(bcl_driver_visitor* visit, void* data);

/* Appends the path of the CPU driver that pip installs with beamcl[cpu]. False if it is not there,
   or if the user has chosen the drivers. */
bool bcl_find_packaged_driver(bcl_text* path);

#endif
